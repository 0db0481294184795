#pragma once

#include <array>
#include <string_view>

namespace assay::reports {

// How much a finding matters, worst first.
enum class Severity { wrong, crash, edge, precision, refusal, lax };

inline constexpr std::array<std::string_view, 6> severity_names{"wrong",     "crash",   "edge",
                                                                "precision", "refusal", "lax"};

constexpr std::string_view name_of(Severity severity) { return severity_names.at(static_cast<size_t>(severity)); }

// For people: what a finding of that severity is.
constexpr std::string_view describe(Severity severity) {
  constexpr std::array<std::string_view, 6> words{"a silent wrong result or a memory fault, on ordinary inputs",
                                                  "a crash, a hang or an internal error, on ordinary inputs",
                                                  "it fails only on empty tensors, non-finite values or extremes",
                                                  "the result is close, but less accurate than its type allows",
                                                  "it accepts the model, and then declines to run it",
                                                  "it does not refuse an invalid model"};
  return words.at(static_cast<size_t>(severity));
}

}  // namespace assay::reports
