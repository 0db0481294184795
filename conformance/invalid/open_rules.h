#pragma once

#include <span>

#include "conformance/invalid/candidate.h"

namespace assay {

// A rule, or a part of one, that ONNX's specification does not impose. Another runtime may run what breaks it.
struct OpenRule {
  std::string_view rule;      // A full name, in which * stands for any text.
  std::string_view fragment;  // Of the violation's message. Empty for the whole rule.
  std::string_view reason;

  bool covers(const Violation& violation) const;
};
std::span<const OpenRule> open_rules();

// Null if a runtime had no right to return these outputs.
const OpenRule* find_open_rule(const Violation& violation, const Tensors& inputs, const Tensors& outputs);

}  // namespace assay
