#include "conformance/custom/subject.h"

#include <algorithm>
#include <sstream>

#include "backends/opencl/custom/config/sizes.h"
#include "conformance/generators/generator.h"
#include "engine/model/functions.h"
#include "engine/model/onnx.h"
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

// Makes the model one call of the layer, from its inputs to its outputs.
void call_layer(Model& model, const std::string& name, Attributes parameters) {
  Model::Node call{.domain = std::string(custom_domain), .op_type = name, .attributes = std::move(parameters)};
  for (const Model::Value& input : model.inputs) call.inputs.push_back(input.name);
  for (const Model::Value& output : model.outputs) call.outputs.push_back(output.name);
  model.opsets[call.domain] = 1;
  model.nodes = {call};
}

// With a reference.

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
    for (auto& attribute : node.attributes) {
      if (auto* tensor = std::get_if<Tensor>(&attribute.second)) convert(*tensor);
    }
  }
  return model;
}

Model around_reference(const Model& reference, const std::string& name, Attributes parameters,
                       const Strings& constants) {
  Model model{.opsets = reference.opsets, .inputs = reference.inputs};
  Model::Function function{.domain = std::string(custom_domain), .name = name, .opsets = reference.opsets};
  for (const Model::Value& input : reference.inputs) function.inputs.push_back(input.name);
  for (const Model::Value& output : reference.outputs) {
    function.outputs.push_back(output.name);
    model.outputs.push_back({output.name});
  }
  for (const auto& [constant, value] : reference.initializers) {
    function.nodes.push_back({.op_type = "Constant", .outputs = {constant}, .attributes = {{"value", value}}});
    if (std::count(constants.begin(), constants.end(), constant) > 0) parameters[constant] = value;
  }
  function.nodes.insert(function.nodes.end(), reference.nodes.begin(), reference.nodes.end());
  for (const auto& parameter : parameters) function.attributes.push_back(parameter.first);
  model.functions = {function};
  call_layer(model, name, std::move(parameters));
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

// Open dimensions without a name are taken to be equal along each axis.
Subject with_symbols_of(Model& reference, const std::string& path) {
  if (reference.inputs.empty()) throw BadInput(text("{}: a reference needs an input", path));
  Subject subject;
  for (Model::Value& input : reference.inputs) {
    if (!input.type.dtype || !input.type.dimensions) {
      throw BadInput(
          text("{}: the input '{}' is declared as {}; give it a type and a rank", path, input.name, input.type));
    }
    std::vector<Dimension>& dimensions = *input.type.dimensions;
    for (size_t axis = 0; axis < dimensions.size(); ++axis) {
      if (dimensions[axis].extent) continue;
      if (dimensions[axis].symbol.empty()) dimensions[axis].symbol = text("axis{}", axis);
      add_once(subject.symbols, dimensions[axis].symbol);
      if (axis == 0 && dimensions.size() == 4 && subject.batch.empty()) subject.batch = dimensions[0].symbol;
    }
  }
  subject.dtypes = {*reference.inputs[0].type.dtype};
  return subject;
}

Subject by_reference(const custom::Layers& bindings, const LayerOptions& options, const Strings& ranges) {
  Model reference = inline_functions(load_model(*options.reference));
  Subject subject = with_symbols_of(reference, options.reference->string());
  subject.sample = [=, name = bindings[0].name, own = subject.dtypes[0],
                    parameters = parse_parameters(options.parameters),
                    constants = constant_names(bindings)](Draw& draw, const Extents& extents, DType dtype) {
    Model model = around_reference(retyped(reference, own, dtype), name, parameters, constants);
    for (Model::Value& input : model.inputs) {
      for (Dimension& dimension : *input.type.dimensions) {
        if (!dimension.extent) dimension = {extents.at(dimension.symbol)};
      }
    }
    return LayerSample{model, draw_data(model, ranges, 2, draw)};
  };
  return subject;
}

// With the generator of a known operator.

// "2" suits a float and a list too.
AttributeValue like(const AttributeValue& present, const AttributeValue& given) {
  const auto* whole = std::get_if<int64_t>(&given);
  if (whole != nullptr && std::holds_alternative<float>(present)) return static_cast<float>(*whole);
  return whole != nullptr && std::holds_alternative<Ints>(present) ? Ints{*whole} : given;
}

LayerSample generate(const Generator& generator, const Attributes& parameters, const Shape& shape, Draw& draw,
                     DType dtype) {
  Draft draft(draw.seed());
  Sketch::Surroundings surroundings;
  if (!shape.empty()) surroundings.data = draft.feed(draft.sample({dtype, shape}, Values::normal()));
  const auto size = static_cast<SizeClass>(draw.weighted({65, 28, 7}));
  Sketch sketch(draft, draw, dtype, size, shape.empty() ? nullptr : &surroundings);
  generator.sketch(sketch);
  for (const OutputSlot result : sketch.results()) draft.expose(result);

  Case made = draft.finish(Operator::Listing::spelled);
  LayerSample sample{parse_model(made.onnx), std::move(made.data)};
  for (Model::Node& node : sample.model.nodes) {
    if (node.op_type != generator.op) continue;
    for (const auto& [name, value] : parameters) node.attributes[name] = like(node.attributes[name], value);
  }
  for (Model::Value& output : sample.model.outputs) output.type = {};
  return sample;
}

// The generator chooses the shapes itself, unless the user bounds them or the formats admit only one rank.
Subject by_generator(const Generator& generator, const custom::Layer& layer, const LayerOptions& options,
                     const InputChoices& inputs) {
  if (!inputs.ranges.empty())
    throw BadInput(text("--range needs a --reference: the generator of {} draws its own values", generator.op));
  const TensorFormat format = layer.formats().begin()->second;
  Subject subject;
  if (!inputs.dimensions.empty() || (format != TensorFormat::bfyx && format != TensorFormat::any)) {
    subject.symbols = custom::Sizes(extents_for(format)).names();
    if (subject.symbols[0] == "B") subject.batch = "B";
  }
  const DTypeSet usual = generator.dtypes & DTypeSet{DType::f32, DType::f16};
  subject.dtypes = (usual.empty() ? generator.dtypes : usual).members();
  subject.sample = [&generator, parameters = parse_parameters(options.parameters), symbols = subject.symbols](
                       Draw& draw, const Extents& extents, DType dtype) {
    if (!generator.dtypes.contains(dtype))
      throw BadInput(text("--dtype {}: {} takes {}", dtype, generator.op, generator.dtypes));
    Shape shape;
    for (const std::string& symbol : symbols) shape.push_back(extents.at(symbol));
    return generate(generator, parameters, shape, draw, dtype);
  };
  return subject;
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

Subject by_shapes(const custom::Layers& bindings, const LayerOptions& options, const Strings& ranges) {
  const StatedTypes types = stated_types(bindings, options.shapes);
  const Attributes parameters = parse_parameters(options.parameters);
  Subject subject{.dtypes = {DType::f32}};
  Strings shown;
  for (const auto& [name, type] : types) {
    shown.push_back(text("{}={}", name, type.extents));
    for (const std::string& symbol : custom::Sizes(type.extents).names()) {
      if (!parameters.contains(symbol)) add_once(subject.symbols, symbol);
      if (symbol == "B") subject.batch = symbol;
    }
  }
  subject.remark =
      text("{} has no --reference, so its values go unchecked. Its shapes are taken as {}; --shape changes them",
           bindings[0].name, join(shown, " "));
  subject.sample = [=, layer = bindings[0].name](Draw& draw, const Extents& extents, DType dtype) {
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
    return LayerSample{model, draw_data(model, ranges, 1, draw)};
  };
  return subject;
}

}  // namespace

Subject subject_for(const custom::Layers& bindings, const LayerOptions& options, const InputChoices& inputs) {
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
