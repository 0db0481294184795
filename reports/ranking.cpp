#include "reports/ranking.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <queue>

#include "reports/wording.h"

namespace assay::reports {
namespace {

// 64 steps of f32, relative to the expected values. An f64 layer that is computed in f32 stays below it.
constexpr double largest_rounding_error = 0x1p-17;

bool is_edge_trait(const Trait& trait) {
  using enum Trait::Kind;
  constexpr std::array kinds{empty_tensor, nan_values, infinite_values, negative_zeros, subnormal_values, large_values};
  return std::ranges::count(kinds, trait.kind) > 0;
}

// A crash on an invalid model is worse than accepting it, but no valid model meets it.
bool needs_edge_inputs(const Trigger& trigger) {
  return trigger.has_need(Trait::Kind::broken_rule) || std::ranges::any_of(trigger.needs, is_edge_trait) ||
         std::ranges::any_of(trigger.at_least, [](const auto& entry) { return is_edge_trait(entry.first); });
}

// One cause on ordinary inputs is enough to make the finding an ordinary one.
bool is_only_on_edge_inputs(const Finding& finding) {
  if (finding.conditions.empty()) return finding.has_edge_inputs;
  return (finding.has_edge_inputs || needs_edge_inputs(finding.conditions[0])) &&
         std::all_of(finding.conditions.begin() + 1, finding.conditions.end(),
                     [](const Trigger& trigger) { return trigger.is_shortcut || needs_edge_inputs(trigger); });
}

// Whether an error tells the user what the backend does not take, as an IndexError or a driver's code does not.
bool is_clear_refusal(const Finding& finding) {
  // Its `ops` cannot tell: they are also those of a failure that each of them shows alone.
  const bool is_of_graph =
      finding.detail.starts_with("each node is accepted alone") || finding.trigger.starts_with("these ");
  if (is_of_graph) return false;
  constexpr std::array phrases{"support",  "implement", "only",        "must",    "should",    "require",
                               "expected", "cannot",    "not defined", "allowed", "was false", "no kernel"};
  const std::string message = " " + absl::AsciiStrToLower(std::string(error_message_of(finding)));
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    // "Unexpected" is no refusal, but "unsupported" and "NotImplementedError" are.
    const size_t at = message.find(phrase);
    return at != std::string::npos && (phrase != "expected" || message[at - 1] != 'n');
  });
}

bool is_loss_of_precision(const Finding& finding) {
  if (!failed_with(finding, Failure::value) || finding.conditions.empty()) return false;
  if (const std::optional<Trait>& diagnosis = finding.conditions[0].diagnosis) {
    return diagnosis->kind == Trait::Kind::lower_precision;
  }
  return finding.bounds && finding.bounds->worst_error > 0 && finding.bounds->worst_error <= largest_rounding_error;
}

// What two findings may have in common that hints at one cause, and how strongly.
using Likenesses = std::map<std::string, int64_t>;

Likenesses likenesses_of(const Finding& finding) {
  Likenesses likenesses;
  for (const std::string& op : finding.ops) likenesses["operator " + op] = 3;
  for (const std::string& name : finding.switches) likenesses["switch " + name] = 6;
  if (failed_with(finding, Failure::claimed_then_failed)) {
    std::string message(error_message_of(finding));
    std::erase_if(message, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    likenesses["message " + message] = 12;
  }
  if (finding.conditions.empty()) return likenesses;
  const auto add = [&](const Trait& trait) {
    if (trait.is_extent() || trait.kind == Trait::Kind::rank || trait.kind == Trait::Kind::elements) return;
    // Without its operator: `dilations` is one hint in MaxPool and in AveragePool.
    const std::string& subject = trait.kind == Trait::Kind::dtype ? trait.value : trait.name;
    likenesses["trait " + (subject.empty() ? std::string(name_of(trait.kind)) : subject)] = 4;
  };
  for (const Trait& need : finding.conditions[0].needs) add(need);
  for (const auto& entry : finding.conditions[0].at_least) add(entry.first);
  return likenesses;
}

// Of two findings of one severity, that with a small repro which fails every time is of more use.
int doubt_about(const Finding& finding) {
  if (is_postponed(finding)) return 2;
  const auto needs = [&](Trait::Kind kind) {
    return !finding.conditions.empty() && finding.conditions[0].has_need(kind);
  };
  return needs(Trait::Kind::not_repeated) || needs(Trait::Kind::earlier_case) || needs(Trait::Kind::unshrunk) ? 1 : 0;
}

}  // namespace

bool is_postponed(const Finding& finding) {
  return !finding.known && !finding.conditions.empty() &&
         std::ranges::any_of(finding.conditions[0].needs, [](const Trait& need) {
           return need.kind == Trait::Kind::unshrunk && need.value == postponed_mark;
         });
}

Severity severity_of(const Finding& finding) {
  if (failed_with(finding, Failure::accepted_invalid) || failed_with(finding, Failure::wrong_refusal)) {
    return Severity::lax;
  }
  const bool is_lossy = !finding.conditions.empty() && finding.conditions[0].is_lossy;
  if (is_lossy || failed_with(finding, Failure::imprecise)) return Severity::precision;
  const bool is_error = failed_with(finding, Failure::claimed_then_failed);
  if (is_error && is_clear_refusal(finding)) return Severity::refusal;
  if (is_only_on_edge_inputs(finding)) return Severity::edge;
  if (is_loss_of_precision(finding)) return Severity::precision;
  return is_error || finding.status != Status::fail ? Severity::crash : Severity::wrong;
}

void rank(std::vector<Finding>& findings) {
  // With this bound a finding's place can get worse only a few times, which keeps the cost near linear.
  constexpr int64_t most_repeats = 3;
  std::vector<Likenesses> likenesses;
  likenesses.reserve(findings.size());
  for (const Finding& finding : findings) likenesses.push_back(likenesses_of(finding));

  std::map<std::pair<Severity, std::string>, int64_t> repeats;
  using Place = std::tuple<Severity, bool, int, int64_t, size_t>;
  const auto place_of = [&](size_t index) {
    const Finding& finding = findings[index];
    int64_t likeness = 0;
    for (const auto& [what, weight] : likenesses[index]) {
      likeness += weight * std::min(most_repeats, repeats[{finding.severity, what}]);
    }
    return Place{finding.severity, finding.known, doubt_about(finding), likeness, index};
  };
  std::priority_queue<Place, std::vector<Place>, std::greater<>> queue;
  for (size_t index = 0; index < findings.size(); ++index) queue.push(place_of(index));

  std::vector<Finding> ranked;
  ranked.reserve(findings.size());
  while (!queue.empty()) {
    const Place stored = queue.top();
    queue.pop();
    const size_t index = std::get<size_t>(stored);
    if (const Place now = place_of(index); now != stored) {
      queue.push(now);
      continue;
    }
    for (const auto& entry : likenesses[index]) ++repeats[{findings[index].severity, entry.first}];
    ranked.push_back(std::move(findings[index]));
  }
  findings = std::move(ranked);
}

}  // namespace assay::reports
