#pragma once

#include <filesystem>

#include "conformance/case/drawn_inputs.h"
#include "conformance/generate/suites/suites.h"
#include "conformance/sources/case_plan.h"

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

Series series_of(std::vector<PendingCase> pending_cases);

// Whether a file holds one of the selected operators and types.
bool is_selected(const Case& loaded, const Selection& selection);
// For a user's file, which may break a rule on which ONNX is silent. InvalidGraph if it breaks another.
std::unique_ptr<ExpectedCase> expected_case_for(Case loaded);

// The models that hold one of the selected operators and types. A broken one is BadInput, before any work if reading it
// shows that. But as one of many it costs only itself: it becomes a case that is_bad_input.
std::vector<PendingCase> pending_files(const std::vector<std::filesystem::path>& models, const Selection& selection,
                                       const InputChoices& choices, bool is_one_of_many);

}  // namespace assay
