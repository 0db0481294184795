#pragma once

#include <filesystem>

#include "conformance/case/drawn_inputs.h"
#include "conformance/plan/case_plan.h"
#include "conformance/suites/suites.h"

namespace assay {

// Which cases a run is to have. An empty filter keeps all.
struct Selection {
  uint64_t seed = 0;
  std::optional<int64_t> cases;  // For each suite and operator, after the filters.
  std::vector<Suite> suites;
  Strings ops;
  std::vector<DType> dtypes;
};

std::vector<Series> generated_series(const Selection& selection);

// The one case with this id, such as "layer/LSTM/17". BadInput if there is none.
Series single_case(std::string_view id, uint64_t seed);

// The models that hold one of the selected operators. It reads them all, so that BadInput for a broken one comes
// before any work.
Series file_series(const std::vector<std::filesystem::path>& models, const Selection& selection,
                   const InputChoices& choices);

}  // namespace assay
