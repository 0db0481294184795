#include "conformance/sources/custom/layer_source.h"

#include <algorithm>
#include <sstream>

#include "backends/opencl/custom/config/sizes.h"
#include "conformance/case/edits.h"
#include "conformance/generate/generator.h"
#include "conformance/sources/custom/reference_call.h"
#include "engine/model/functions.h"
#include "engine/model/onnx.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

using custom::Number;
using custom::TensorFormat;

std::pair<std::string, std::string> split_assignment(std::string_view option, const std::string& typed) {
  const size_t equals = typed.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == typed.size()) {
    throw BadInput(text("{} {}: expected NAME=VALUE", option, typed));
  }
  return {typed.substr(0, equals), typed.substr(equals + 1)};
}

// A number, a list of numbers if it has a comma, or else text.
AttributeValue parse_value(const std::string& typed) {
  Ints integers;
  Floats reals;
  std::istringstream items(typed);
  for (std::string item; std::getline(items, item, ',');) {
    const std::optional<Number> number = custom::parse_number(item);
    if (!number) return typed;
    reals.push_back(static_cast<float>(custom::real_of(*number)));
    if (const auto* whole = std::get_if<int64_t>(&*number)) integers.push_back(*whole);
  }
  const bool are_whole = integers.size() == reals.size();
  if (typed.find(',') != std::string::npos) return are_whole ? AttributeValue(integers) : AttributeValue(reals);
  return are_whole ? AttributeValue(integers[0]) : AttributeValue(reals[0]);
}

Attributes parse_parameters(const Strings& assignments) {
  Attributes parameters;
  for (const std::string& typed : assignments) {
    const auto [name, value] = split_assignment("--param", typed);
    parameters[name] = parse_value(value);
  }
  return parameters;
}

void add_once(Strings& names, const std::string& name) {
  if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
}

std::string_view extents_for(TensorFormat format) {
  if (format == TensorFormat::bf) return "B,F";
  return format == TensorFormat::fyx || format == TensorFormat::yxf ? "F,Y,X" : "B,F,Y,X";
}

std::vector<DataSet> draw_data(const Model& model, const Strings& ranges, size_t sets, Draw& draw) {
  Random random(draw.seed());
  std::vector<DataSet> data(sets);
  for (DataSet& set : data) set.inputs = make_inputs(model, {.ranges = ranges}, random);
  return data;
}

// With a reference.

// A Constant may also be written as one float or a list of them.
void spell_constant_as_tensor(Model::Node& node) {
  const Operator* op = find_operator(node.domain, node.op_type);
  if (op == nullptr || !op->is<ops::Constant>() || node.attributes.size() != 1) return;
  const AttributeValue value = node.attributes.begin()->second;
  if (const auto* one = std::get_if<float>(&value))
    node.attributes = {{"value", Tensor::of_reals({DType::f32, {}}, {*one})}};
  if (const auto* list = std::get_if<Floats>(&value)) {
    node.attributes = {{"value", Tensor::of_reals({DType::f32, {std::ssize(*list)}}, {list->begin(), list->end()})}};
  }
}

Model retyped(Model model, DType from, DType to) {
  const auto convert = [&](Tensor& tensor) {
    if (tensor.dtype() == from) tensor = Tensor::of_reals({to, tensor.shape()}, tensor.reals());
  };
  if (from == to) return model;
  if (!is_float(from) || !is_float(to)) throw BadInput(text("--dtype {}: the reference computes in {}", to, from));
  for (Model::Value& input : model.inputs) {
    if (input.type.dtype == from) input.type.dtype = to;
  }
  for (Model::Initializer& initializer : model.initializers) convert(initializer.value);
  for (Model::Node& node : model.nodes) {
    spell_constant_as_tensor(node);
    for (auto& attribute : node.attributes) {
      if (auto* tensor = std::get_if<Tensor>(&attribute.second)) convert(*tensor);
    }
  }
  return model;
}

Strings constant_names(const custom::Layers& bindings) {
  Strings names;
  for (const custom::Layer& layer : bindings) {
    for (const custom::Stage& stage : layer.stages) {
      for (const custom::Binding& binding : stage.bindings) {
        if (binding.kind == custom::Binding::Kind::data) add_once(names, binding.source);
      }
    }
  }
  return names;
}

CustomLayerSource by_reference(const custom::Layers& bindings, const LayerOptions& options, const Strings& ranges) {
  Model reference = inline_functions(load_model(*options.reference));
  CustomLayerSource source{.symbols = name_dimensions(reference, options.reference->string()),
                           .dtypes = {reference.inputs[0].type.dtype.value()}};
  for (const Model::Value& input : reference.inputs) {
    if (source.batch.empty() && input.type.dimensions->size() == 4) source.batch = input.type.dimensions->at(0).symbol;
  }
  source.sample = [=, name = bindings[0].name, own = source.dtypes[0],
                   parameters = parse_parameters(options.parameters),
                   constants = constant_names(bindings)](Draw& draw, const Extents& extents, DType dtype) {
    // Only the reference's own nodes tell what an integer input indexes.
    Model plain = retyped(reference, own, dtype);
    fix_dimensions(plain, extents);
    return Case{.model = around_reference(plain, name, parameters, constants),
                .data = draw_data(plain, ranges, 2, draw)};
  };
  return source;
}

// With the generator of a known operator.

// "2" suits a float and a list too.
AttributeValue like(const AttributeValue& present, const AttributeValue& given) {
  const auto* whole = std::get_if<int64_t>(&given);
  if (whole != nullptr && std::holds_alternative<float>(present)) return static_cast<float>(*whole);
  return whole != nullptr && std::holds_alternative<Ints>(present) ? Ints{*whole} : given;
}

Case generate(const Generator& generator, const Attributes& parameters, const Shape& shape, Draw& draw, DType dtype) {
  Draft draft(draw.seed());
  LayerBuilder::Surroundings surroundings;
  if (!shape.empty()) surroundings.data = draft.feed(draft.sample({dtype, shape}, Values::normal()));
  const auto size = static_cast<SizeClass>(draw.weighted({65, 28, 7}));
  LayerBuilder layer_builder(draft, draw, dtype, size, shape.empty() ? nullptr : &surroundings);
  generator.add_layer(layer_builder);
  for (const OutputSlot result : layer_builder.results()) draft.expose(result);

  Case made = draft.finish(Operator::Listing::spelled);
  for (Model::Node& node : made.model.edit().nodes) {
    if (node.op_type != generator.op) continue;
    for (const auto& [name, value] : parameters) node.attributes[name] = like(node.attributes[name], value);
  }
  undeclare_outputs(made);
  return made;
}

// The generator chooses the shapes itself, unless the user bounds them or the formats admit only one rank.
CustomLayerSource by_generator(const Generator& generator, const custom::Layer& layer, const LayerOptions& options,
                               const InputChoices& inputs) {
  if (!inputs.ranges.empty())
    throw BadInput(text("--range needs a --reference: the generator of {} draws its own values", generator.op));
  const TensorFormat format = layer.formats().begin()->second;
  CustomLayerSource source;
  if (!inputs.dimensions.empty() || (format != TensorFormat::bfyx && format != TensorFormat::any)) {
    source.symbols = custom::Sizes(extents_for(format)).names();
    if (source.symbols[0] == "B") source.batch = "B";
  }
  const DTypeSet usual = generator.dtypes & DTypeSet{DType::f32, DType::f16};
  source.dtypes = (usual.empty() ? generator.dtypes : usual).members();
  source.sample = [&generator, parameters = parse_parameters(options.parameters), symbols = source.symbols](
                      Draw& draw, const Extents& extents, DType dtype) {
    if (!generator.dtypes.contains(dtype))
      throw BadInput(text("--dtype {}: {} takes {}", dtype, generator.op, generator.dtypes));
    Shape shape;
    for (const std::string& symbol : symbols) shape.push_back(extents.at(symbol));
    return generate(generator, parameters, shape, draw, dtype);
  };
  return source;
}

// With nothing to judge the values.

struct StatedType {
  std::optional<DType> dtype;
  std::string extents;
};
using StatedTypes = std::map<std::string, StatedType>;

StatedTypes stated_types(const custom::Layers& bindings, const Strings& shapes) {
  StatedTypes types;
  for (const custom::Layer& layer : bindings) {
    for (const auto& [port, format] : layer.formats()) {
      for (size_t i = port.index + 1; i-- > 0;) {
        types.try_emplace(text("{}{}", port.is_output ? "output" : "input", i),
                          StatedType{.extents = std::string(extents_for(format))});
      }
    }
  }
  for (const std::string& name : constant_names(bindings)) types.try_emplace(name);
  for (const std::string& typed : shapes) {
    const auto [name, value] = split_assignment("--shape", typed);
    if (!types.contains(name)) {
      Strings names;
      for (const auto& entry : types) names.push_back(entry.first);
      throw BadInput(text("--shape {}: the tensors of {} are {}", typed, bindings[0].name, join(names)));
    }
    const size_t colon = value.find(':');
    StatedType& type = types[name] = {.extents = value.substr(colon + 1)};
    if (colon != std::string::npos) type.dtype = parse_dtype(value.substr(0, colon));
    if (colon != std::string::npos && !type.dtype)
      throw BadInput(text("--shape {}: there is no such element type", typed));
    try {
      const custom::Sizes checked(type.extents);
    } catch (const custom::SizeError& error) {
      throw BadInput(text("--shape {}: {}", typed, error.what()));
    }
  }
  std::erase_if(types, [](const auto& entry) { return entry.second.extents.empty(); });
  return types;
}

TensorType evaluate(const StatedType& type, const Extents& extents, const Attributes& parameters, DType dtype) {
  try {
    return {type.dtype.value_or(dtype), custom::Sizes(type.extents).evaluate([&](const std::string& name) {
              return extents.contains(name) ? std::optional<Number>(extents.at(name))
                                            : custom::parse_number(printable(parameters.at(name)));
            })};
  } catch (const custom::SizeError& error) {
    throw InvalidGraph("custom.declared_output", text("the shape {}: {}", type.extents, error.what()));
  }
}

CustomLayerSource by_shapes(const custom::Layers& bindings, const LayerOptions& options, const Strings& ranges) {
  const StatedTypes types = stated_types(bindings, options.shapes);
  const Attributes parameters = parse_parameters(options.parameters);
  CustomLayerSource source{.dtypes = {DType::f32}};
  Strings shown;
  for (const auto& [name, type] : types) {
    shown.push_back(text("{}={}", name, type.extents));
    for (const std::string& symbol : custom::Sizes(type.extents).names()) {
      if (!parameters.contains(symbol)) add_once(source.symbols, symbol);
      if (symbol == "B") source.batch = symbol;
    }
  }
  source.remark =
      text("{} has no --reference, so its values go unchecked. Its shapes are taken as {}; --shape changes them",
           bindings[0].name, join(shown, " "));
  source.sample = [=, layer = bindings[0].name](Draw& draw, const Extents& extents, DType dtype) {
    Model model{.opsets = {{"", canonical_opset}}};
    StatedTypes rest = types;
    for (const auto& [side, values] : {std::pair("input", &model.inputs), std::pair("output", &model.outputs)}) {
      while (const auto entry = rest.extract(text("{}{}", side, values->size()))) {
        values->push_back({entry.key(), DeclaredType::exactly(evaluate(entry.mapped(), extents, parameters, dtype))});
      }
    }
    Attributes attributes = parameters;
    Random random(draw.seed());
    for (const auto& [name, type] : rest)
      attributes[name] = Values::normal().draw(evaluate(type, extents, parameters, dtype), random);
    call_layer(model, layer, attributes);
    // One set runs twice, which shows whether the outputs repeat.
    return Case{.model = model, .data = draw_data(model, ranges, 1, draw)};
  };
  return source;
}

}  // namespace

Strings digits_lost_in_openvino(const custom::Layer& layer, const LayerOptions& options) {
  Strings losses;
  for (const auto& [name, value] : parse_parameters(options.parameters)) {
    const auto* real = std::get_if<float>(&value);
    if (layer.dialect != custom::Dialect::simple_gpu || real == nullptr) continue;
    const std::string printed = std::to_string(*real);
    if (std::stof(printed) != *real)
      losses.push_back(
          text("OpenVINO writes a float parameter with six decimals, so there {} would be {}", name, printed));
  }
  return losses;
}

CustomLayerSource source_for(const custom::Layers& bindings, const LayerOptions& options, const InputChoices& inputs) {
  if (!inputs.files.empty()) throw BadInput("--input does not go with custom layers, whose shapes are drawn");
  const auto generator = std::find_if(generators().begin(), generators().end(),
                                      [&](const Generator& g) { return bindings[0].serves(g.op); });
  if (!options.reference && (generator == generators().end() || !options.shapes.empty()))
    return by_shapes(bindings, options, inputs.ranges);
  if (!options.reference) return by_generator(*generator, bindings[0], options, inputs);
  if (!options.shapes.empty())
    throw BadInput("--shape is for a layer without a reference; bound the reference's dimensions with --dim");
  return by_reference(bindings, options, inputs.ranges);
}

}  // namespace assay
