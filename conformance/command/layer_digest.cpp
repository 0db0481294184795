#include "conformance/command/layer_digest.h"

#include "conformance/command/terminal.h"
#include "engine/base/text.h"
#include "reports/wording.h"

namespace assay {
namespace {

void say_parts(const reports::Counts& counts, std::string_view kind, const std::string& first_wrong) {
  if (counts.total() == 0) return;
  const int64_t open = counts.total() - counts.proved() - counts.failures();
  say(text("  {} of {} {} are wrong{}{}", counts.failures(), counts.total(), kind,
           first_wrong.empty() ? "" : ", first " + first_wrong, open > 0 ? text(", and {} got no verdict", open) : ""));
}

}  // namespace

void LayerDigest::add(const reports::Result& result) {
  using reports::Status;
  const std::string title = text("{} on {}", result.path, result.backend);
  const Status status = result.verdict.status;
  if (!reports::is_part_of_model(result.suite)) {
    const auto entry = entries_.find(title);
    if (entry == entries_.end()) return;
    std::optional<reports::Verdict>& whole = entry->second.whole;
    if (!whole) whole.emplace();
    if (!reports::is_failure(whole->status)) whole->combine(result.verdict);
    return;
  }
  const std::string layer = result.case_id.substr(std::min(result.path.size(), result.case_id.size()));
  Entry& entry = entries_[title];
  if (result.suite == reports::group_suite) {
    entry.groups.add(status);
    if (reports::is_failure(status) && entry.first_wrong_group.empty()) entry.first_wrong_group = layer;
    return;
  }
  if (result.suite == reports::variation_suite) {
    entry.variations.add(status);
    if (reports::is_failure(status) && entry.first_wrong_variation.empty()) entry.first_wrong_variation = layer;
    return;
  }
  ++entry.layers;
  if (reports::is_failure(status)) {
    entry.wrong.push_back(layer);
  } else if (status == Status::unsupported || status == Status::inconclusive) {
    const std::string heading = text("{} {}", status == Status::unsupported ? "refused" : "inconclusive", result.op);
    entry.unjudged.try_emplace(heading, Unjudged{result.verdict.reason}).first->second.layers.push_back(layer);
  } else {
    ++entry.right;
  }
}

void LayerDigest::say_all() const {
  using reports::one_line;
  for (const auto& [title, entry] : entries_) {
    const int64_t unjudged = entry.layers - entry.right - std::ssize(entry.wrong);
    say(text("\n{}: {} of {} layers are wrong{}", one_line(title), entry.wrong.size(), entry.layers,
             unjudged > 0 ? text(", and {} got no verdict", unjudged) : ""));
    if (!entry.wrong.empty()) say(text("  the first wrong layer is {}", one_line(entry.wrong[0])));
    for (const auto& [heading, layers] : entry.unjudged) {
      say(text("  {}: {}\n    {}", one_line(heading), one_line(join(layers.layers)), one_line(layers.first_reason)));
    }
    say_parts(entry.groups, "groups of layers", entry.first_wrong_group);
    say_parts(entry.variations, "variations", entry.first_wrong_variation);
    if (!entry.whole) continue;
    say(text("  end to end: {}{}{}", name_of(entry.whole->status),
             entry.whole->arithmetic == reports::Grade::standard
                 ? ""
                 : text(" in {} arithmetic", name_of(entry.whole->arithmetic)),
             entry.whole->has_measured_budget ? ", by a measured budget" : ""));
  }
}

}  // namespace assay
