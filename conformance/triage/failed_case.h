#pragma once

#include "conformance/execute/trial.h"
#include "conformance/sources/case_plan.h"

namespace assay {

struct FailedCase {
  const ExpectedCase& expected_case;
  Trial trial;
  size_t backend = 0;
  std::span<const PendingCase> earlier;  // Some of what its worker ran before it, oldest first.
  std::string path;                      // The user's file or folder that it comes from.
};

// When a failure comes back.
enum class Repetition { always, after_earlier_cases, never };

bool has_custom_layer(const ExpectedCase& expected_case);
// A user's kernel may count on shapes that no validator knows of, so a custom layer is not edited.
// Case::smaller serves in its place.
bool can_shrink(const ExpectedCase& expected_case);

}  // namespace assay
