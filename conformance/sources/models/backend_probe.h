#pragma once

#include <functional>
#include <optional>

#include "conformance/case/case.h"

namespace assay {

// Runs a model on the first backend under test that takes it, for what the reference cannot tell: the outputs of an
// operator that it lacks, and whether a model with one takes some inputs. None if no backend gives outputs.
using BackendProbe = std::function<std::optional<Tensors>(const CaseModel& model, const Tensors& inputs)>;

}  // namespace assay
