#pragma once

#include "conformance/triage/shrink/shrinker.h"

namespace assay {

// An edit after which a rewritten graph passes, and not just because the pass no longer matches it.
struct PatternDetail {
  std::string name;    // "order Sub" for swapping a Sub's operands, and "value Pow.B" for changing that constant.
  std::string change;  // Completes "passes if".
  // The backend's wrong outputs are right for the edited graph.
  bool is_taken = false;
};

// The graph passes with u8 for i8. Kernels have separate code for the two.
inline constexpr std::string_view signed_codes_detail = "type i8";

// All the bugs of one pass need its pattern, and differ in the detail that the pass overlooks, as when a fusion takes
// any exponent for 2. Absent unless the shrinker's case is a graph with wrong values that a switch cures.
std::optional<std::vector<PatternDetail>> find_pattern_details(shrink::Shrinker& shrinker, Target& target);

// For Trigger::details.
std::optional<std::set<std::string>> names_of(const std::optional<std::vector<PatternDetail>>& details);

// Whether the outputs of a failed trial are right for another case.
bool would_be_right(const Case& other, const Trial& failed);

}  // namespace assay
