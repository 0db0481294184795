#pragma once

#include "conformance/case/case.h"

// Assay's data as Python source, for a script that imports `numpy as np`, and `TensorProto`, `helper` and
// `numpy_helper` from onnx. What cannot be written so is Unsupported.
namespace assay::python {

std::string string_literal(std::string_view words);
// "np.array([[1.0, np.nan]], np.float32)"
std::string array_literal(const Tensor& tensor);
// Statements that build the model and call it `model`.
std::string model_statements(const CaseModel& model);

}  // namespace assay::python
