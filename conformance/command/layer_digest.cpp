#include "conformance/command/layer_digest.h"

#include "conformance/command/terminal.h"
#include "conformance/models/layer_walk.h"

namespace assay {

void LayerDigest::add(const reports::Result& result) {
  if (result.suite != model_suite) return;
  for (const std::filesystem::path& path : paths_) {
    if (!result.case_id.starts_with(path.string() + '#')) continue;
    const std::string layer = result.case_id.substr(path.native().size());
    Entry& entry = entries_[text("{} on {}", path.string(), result.backend)];
    ++entry.layers;
    if (reports::is_failure(result.verdict.status)) entry.wrong.push_back(layer);
    if (result.verdict.status == reports::Status::unsupported) {
      entry.refused.try_emplace(result.op, Refused{result.verdict.reason}).first->second.layers.push_back(layer);
    }
    return;
  }
}

void LayerDigest::say_all() const {
  for (const auto& [title, entry] : entries_) {
    say(text("\n{}: {} of {} layers are wrong", title, entry.wrong.size(), entry.layers));
    if (!entry.wrong.empty()) say(text("  the first wrong layer is {}", entry.wrong[0]));
    for (const auto& [op, refused] : entry.refused) {
      say(text("  refused {}: {}\n    {}", op, join(refused.layers), refused.first_reason));
    }
  }
}

}  // namespace assay
