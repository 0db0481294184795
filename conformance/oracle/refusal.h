#pragma once

#include "conformance/case/validation.h"
#include "engine/backend/runtime.h"
#include "reports/result.h"

namespace assay {

// A model's metadata marks it as invalid on purpose: with the rule's name, and for people, the step from a valid model.
inline constexpr std::string_view invalid_rule_key = "ai.assay.invalid.rule";
inline constexpr std::string_view invalid_change_key = "ai.assay.invalid.change";

// Why a case must be refused.
struct DueRefusal {
  Violation violation;
  std::string change;
  Strings nonstandard_ops;  // Such as "ai.assay.Stack".

  // Nothing for a model with no mark. InvalidGraph if it does not break the rule that its mark names.
  static std::optional<DueRefusal> of(const Case& marked);
};

// Offers an invalid case to a runtime. An engine's must name the rule; any other may refuse as it likes.
// Crashes, timeouts and memory faults are thrown on, and `is_prepared` then says how far it came.
reports::Verdict offer_invalid(const Case& offered, const DueRefusal& due, Runtime& runtime, bool is_engine,
                               bool& is_prepared);

}  // namespace assay
