#pragma once

#include "conformance/plan/series.h"

namespace assay {

// Each layer of a model alone and in order, and last the `whole` model's cases. A model of one layer has only those.
// BadInput if the model is not valid.
Series with_layers_first(Series whole, const std::filesystem::path& model, const Selection& selection,
                         const InputChoices& choices);

}  // namespace assay
