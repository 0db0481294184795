#pragma once

#include <functional>

#include "backends/opencl/custom/config/layer.h"
#include "conformance/case/drawn_inputs.h"
#include "conformance/sources/custom/layer_options.h"
#include "conformance/sources/extents.h"

namespace assay {

// How the models for one layer of a file are made.
struct CustomLayerSource {
  Strings symbols;  // Its open dimensions.
  std::string batch;
  std::vector<DType> dtypes;  // Those to try unless the user names some.
  std::string remark;         // What the user should know of how it is judged.
  // A case of the layer, which the caller names. It may throw InvalidGraph for extents that do not suit it.
  std::function<Case(Draw&, const Extents&, DType)> sample;
};

// By the reference if there is one; else by the generator of the operator of that name; else with no judge of values.
// `bindings` are those of one layer. BadInput names the option at fault.
CustomLayerSource source_for(const custom::Layers& bindings, const LayerOptions& options, const InputChoices& inputs);

// For each float parameter that OpenVINO would hand to the kernel with fewer digits than Assay does.
Strings digits_lost_in_openvino(const custom::Layer& layer, const LayerOptions& options);

}  // namespace assay
