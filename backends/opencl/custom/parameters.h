#pragma once

#include "backends/opencl/custom/config/layer.h"
#include "backends/opencl/custom/config/sizes.h"

// A node's attributes, as the configuration files see them.
namespace assay::opencl {

// None unless the node has that parameter, and it is one number.
std::optional<custom::Number> numeric_parameter(const Attributes& parameters, std::string_view name);

// Its items as text: one, unless it is a list or a text with commas.
Strings items_of(const AttributeValue& value);
bool is_list(const AttributeValue& value);
// As OpenCL C. A float has every digit of its value, so that it is the same number whether or not it is read as double.
std::string code_of(const AttributeValue& value);

// Why the layer does not apply: a condition fails, or a name in its work sizes is no parameter. None if it applies.
std::optional<std::string> why_not_applicable(const custom::Layer& layer, const Attributes& parameters);

}  // namespace assay::opencl
