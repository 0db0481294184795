#include "conformance/command/layer_watch.h"

#include "conformance/runner/layer_setup.h"

namespace assay {

void LayerWatch::see(const reports::Result& result) {
  const reports::Verdict& verdict = result.verdict;
  if (is_endless_kernel(result)) has_seen_hang_ = true;
  if (verdict.status == reports::Status::pass && !verdict.reason.empty()) ++unchecked_;
  if (verdict.status != reports::Status::unsupported) return;
  // What follows the place in the file differs from shape to shape.
  const std::string place = verdict.reason.substr(0, verdict.reason.find(": "));
  Refusals& refusals = refusals_[text("{} {} {}", result.backend, verdict.why, place)];
  if (refusals.count++ == 0) refusals.first = text("{} on {}: {}", result.op, result.backend, verdict.reason);
}

Strings LayerWatch::remarks() const {
  Strings lines;
  for (const auto& entry : refusals_)
    lines.push_back(text("{} unsupported, as in {}", entry.second.count, entry.second.first));
  if (unchecked_ > 0)
    lines.emplace_back(
        "Values went unchecked: with no reference, a pass is about memory, races and repeatability alone.");
  if (has_seen_hang_)
    lines.emplace_back("Stopped at the first kernel that did not end. If it is only slow, raise --timeout.");
  return lines;
}

}  // namespace assay
