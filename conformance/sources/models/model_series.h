#pragma once

#include "conformance/sources/models/backend_probe.h"
#include "conformance/sources/series.h"

namespace assay {

struct ModelSeries {
  Series series;
  int64_t whole_cases = 0;    // Those of its cases that are the whole model.
  std::string guesses;        // For people: the extents that Assay chose. Empty if it chose none.
  int64_t untaken_nodes = 0;  // In the branches that the first inputs do not take.
};

// The cases of a model that the user has named: its layers and groups in order, and last the whole. With
// `selection.cases`, the whole comes that many times, at other extents of its open dimensions, and each kind of group
// has that many variations. BadInput if the model is not valid, or would not fit in memory.
ModelSeries model_series(const std::filesystem::path& path, const Selection& selection, const InputChoices& choices,
                         const BackendProbe& probe);

}  // namespace assay
