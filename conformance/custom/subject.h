#pragma once

#include <functional>

#include "backends/opencl/custom/config/layer.h"
#include "conformance/case/drawn_inputs.h"
#include "conformance/custom/extents.h"
#include "conformance/custom/layer_options.h"

namespace assay {

// A model of one custom layer, with its data.
struct LayerSample {
  Model model;
  std::vector<DataSet> data;
};

// How the models for one layer of a file are made.
struct Subject {
  Strings symbols;  // Its open dimensions.
  std::string batch;
  std::vector<DType> dtypes;  // Those to try unless the user names some.
  std::string remark;         // What the user should know of how it is judged.
  // It may throw InvalidGraph for extents that do not suit it.
  std::function<LayerSample(Draw&, const Extents&, DType)> sample;
};

// By the reference if there is one; else by the generator of the operator of that name; else with no judge of values.
// `bindings` are those of one layer. BadInput names the option at fault.
Subject subject_for(const custom::Layers& bindings, const LayerOptions& options, const InputChoices& inputs);

}  // namespace assay
