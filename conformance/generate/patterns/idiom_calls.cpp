#include "conformance/generate/patterns/idiom_calls.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "backends/reference/reference.h"
#include "conformance/generate/generator.h"
#include "conformance/generate/layer_builder.h"
#include "engine/ops/catalog.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/reshape.h"
#include "engine/tensor/float_range.h"

namespace assay {
namespace {

template <class T>
const T& argument(const IdiomArguments& arguments, size_t index) {
  const T* value = index < arguments.operands.size() ? std::get_if<T>(&arguments.operands[index]) : nullptr;
  if (value == nullptr) throw std::invalid_argument(text("argument {} is missing, or of another kind", index + 1));
  return *value;
}

Ints whole_numbers(const IdiomList& list) {
  Ints numbers;
  for (const IdiomNumber& number : list) numbers.push_back(std::llround(number.value));
  return numbers;
}

DType dtype_of(const IdiomSite& site, const IdiomArguments& arguments) {
  const auto given = arguments.attributes.find("type");
  if (given == arguments.attributes.end()) return site.dtype;
  const auto* word = std::get_if<std::string>(&given->second);
  const std::optional<DType> dtype = word != nullptr ? parse_dtype(*word) : std::nullopt;
  if (!dtype) throw std::invalid_argument("type= needs an element type");
  return *dtype;
}

// Floats are standard normal unless bounds follow the shape. Narrow integers span their type.
Samples draw_samples(IdiomSite& site, const IdiomArguments& arguments) {
  const TensorType type{dtype_of(site, arguments), whole_numbers(argument<IdiomList>(arguments, 0))};
  if (arguments.operands.size() == 1) {
    if (is_float(type.dtype)) return site.draft.sample(type, Values::normal());
    return site.draft.sample(type, size_of(type.dtype) == 1 ? Values::anything() : Values::whole(-100, 100));
  }
  const double low = argument<IdiomNumber>(arguments, 1).value;
  const double high = argument<IdiomNumber>(arguments, 2).value;
  return site.draft.sample(
      type, is_float(type.dtype) ? Values::uniform(low, high) : Values::whole(std::llround(low), std::llround(high)));
}

Tensor literal(DType dtype, const IdiomValue& value) {
  const auto* number = std::get_if<IdiomNumber>(&value);
  const auto* list = std::get_if<IdiomList>(&value);
  if (const auto* word = std::get_if<std::string>(&value))
    throw std::invalid_argument(text("{} is not defined", *word));
  if (number == nullptr && list == nullptr) throw std::invalid_argument("expected a tensor, a number or a list");
  const IdiomList entries = number != nullptr ? IdiomList{*number} : *list;
  const TensorType type{dtype, number != nullptr ? Shape{} : Shape{std::ssize(entries)}};
  if (!is_float(dtype)) return Tensor::of_integers(type, whole_numbers(entries));
  std::vector<double> reals;
  for (const IdiomNumber& entry : entries)
    reals.push_back(std::clamp(entry.value, -highest_float(dtype), highest_float(dtype)));
  return Tensor::of_reals(type, reals);
}

AttributeValue attribute_from(const IdiomValue& value) {
  if (const auto* number = std::get_if<IdiomNumber>(&value)) {
    return number->is_whole ? AttributeValue(static_cast<int64_t>(number->value)) : static_cast<float>(number->value);
  }
  if (const auto* list = std::get_if<IdiomList>(&value)) return whole_numbers(*list);
  const auto* word = std::get_if<std::string>(&value);
  if (word == nullptr) throw std::invalid_argument("a tensor cannot be an attribute");
  const std::optional<DType> dtype = parse_dtype(*word);
  return dtype ? AttributeValue(int64_t{onnx_code(*dtype)}) : *word;
}

// So that a later layer, such as a Reshape, can be typed from it.
void evaluate_if_shape(Graph& graph, OutputSlot result) {
  const Layer& layer = graph.layer(result.layer);
  const auto is_known = [&](OutputSlot source) { return !source || graph.tensor(source).value.has_value(); };
  if (graph.type(result).dtype != DType::i64 ||
      !(ops::reads_only_type(layer.op) || std::ranges::all_of(layer.sources(), is_known)))
    return;
  const Node node = graph.node(result.layer);
  if (!ops::reads_only_type(layer.op)) node.op.check_values(node.inputs, node.label);
  graph.tensor(result).value = reference::evaluate(node).at(0);
}

// A number becomes a scalar of the type of the layer's first tensor that is no condition, and a list one of i64.
IdiomTensors add_operator(IdiomSite& site, const Operator& plain, const IdiomArguments& arguments) {
  DType dtype = site.dtype;
  for (auto operand = arguments.operands.rbegin(); operand != arguments.operands.rend(); ++operand) {
    const auto* tensors = std::get_if<IdiomTensors>(&*operand);
    if (tensors != nullptr && site.draft.graph.type(tensors->at(0)).dtype != DType::boolean)
      dtype = site.draft.graph.type(tensors->at(0)).dtype;
  }
  IdiomTensors inputs;
  for (const IdiomValue& operand : arguments.operands) {
    if (const auto* tensors = std::get_if<IdiomTensors>(&operand)) {
      inputs.push_back(tensors->at(0));
    } else if (const auto* word = std::get_if<std::string>(&operand); word != nullptr && *word == "_") {
      inputs.emplace_back();
    } else {
      inputs.push_back(
          site.draft.constant(literal(std::holds_alternative<IdiomList>(operand) ? DType::i64 : dtype, operand)));
    }
  }
  Attributes attributes;
  size_t output_count = 0;
  for (const auto& [name, value] : arguments.attributes) {
    if (name == "outputs") {
      output_count = std::get<int64_t>(attribute_from(value));
    } else {
      attributes.emplace(name, attribute_from(value));
    }
  }
  const IdiomTensors outputs =
      site.draft.builder.add_multi(plain.with_attributes(attributes, plain.name()), inputs, output_count);
  evaluate_if_shape(site.draft.graph, outputs.at(0));
  return outputs;
}

IdiomTensors add_drawn_layer(IdiomSite& site, OutputSlot data, std::string_view op) {
  const Generator* generator = op.empty() ? site.draw.one_of(graph_fillers()) : find_generator(op);
  if (generator == nullptr) throw std::invalid_argument(text("there is no operator {}", op));
  const DType dtype = site.draft.graph.type(data).dtype;
  if (!generator->dtypes.contains(dtype))
    throw InvalidGraph("idiom.type", "the operator does not take the data's type");
  const LayerBuilder::Surroundings surroundings{data};
  LayerBuilder builder(site.draft, site.draw, dtype, SizeClass::tiny, &surroundings);
  generator->add_layer(builder);
  return builder.results();
}

// The graph's tensor if it has the same type, or can be given it by a Reshape.
OutputSlot take_data(IdiomSite& site, const IdiomArguments& arguments) {
  Samples samples = draw_samples(site, arguments);
  const OutputSlot offered = std::exchange(site.data, {});
  if (!offered || arguments.operands.size() > 1) return site.draft.feed(std::move(samples));
  const TensorType& type = site.draft.graph.type(offered);
  if (type == samples[0].type()) return offered;
  if (type.dtype != samples[0].dtype() || type.size() != samples[0].size()) return site.draft.feed(std::move(samples));
  return site.draft.builder.add(ops::Reshape{}, {offered, site.draft.constant(Tensor::list(samples[0].shape()))});
}

IdiomList as_list(const Ints& numbers) {
  IdiomList list;
  for (const int64_t number : numbers) list.push_back({static_cast<double>(number), true});
  return list;
}

}  // namespace

IdiomValue call_in_idiom(IdiomSite& site, const std::string& name, const IdiomArguments& arguments) {
  if (const Operator* plain = find_operator_by_key(name)) return add_operator(site, *plain, arguments);
  if (name == "data") return IdiomTensors{take_data(site, arguments)};
  if (name == "input") return IdiomTensors{site.draft.feed(draw_samples(site, arguments))};
  if (name == "weight") return IdiomTensors{site.draft.constant(draw_samples(site, arguments)[0])};
  if (name == "constant")
    return IdiomTensors{site.draft.constant(literal(dtype_of(site, arguments), arguments.operands.at(0)))};
  if (name == "sqrt") return IdiomNumber{std::sqrt(argument<IdiomNumber>(arguments, 0).value)};

  const OutputSlot tensor = argument<IdiomTensors>(arguments, 0).at(0);
  const Shape shape = site.draft.graph.type(tensor).shape;
  if (name == "any") return add_drawn_layer(site, tensor, site.any_op);
  if (name == "layer") return add_drawn_layer(site, tensor, argument<std::string>(arguments, 1));
  if (name == "shape") return as_list(shape);
  if (name == "shuffle") return as_list(site.draw.permutation(shape.size()));
  if (name != "extent") throw std::invalid_argument(text("there is no operator, function or macro {}", name));
  const auto axis = static_cast<int64_t>(argument<IdiomNumber>(arguments, 1).value);
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape))
    throw InvalidGraph("idiom.axis", "the tensor has no such axis");
  return IdiomNumber{static_cast<double>(shape[checked_axis(axis, shape.size())]), true};
}

}  // namespace assay
