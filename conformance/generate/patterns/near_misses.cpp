#include "conformance/generate/patterns/near_misses.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "conformance/case/validation.h"
#include "conformance/generate/generator.h"
#include "conformance/generate/suites/single_layer.h"
#include "engine/ops/catalog.h"
#include "engine/ops/quantize.h"

namespace assay {
namespace {

using TypesByName = std::map<std::string, TensorType>;

constexpr int most_tries = 10;
constexpr int64_t most_varied_elements = 1 << 16;

TypesByName types_by_name(const Case& source) {
  const Graph graph = typed_graph(source);
  TypesByName types;
  for (const LayerId id : graph.layers()) {
    for (size_t i = 0; i < graph.layer(id).output_count(); ++i) types[graph.tensor({id, i}).name] = graph.type({id, i});
  }
  return types;
}

// Far enough from the old number for the results to show it, also where that is as small as an epsilon.
double other_number(double old, bool is_real, Draw& draw) {
  if (!is_real) return draw.one_of({old + 1, old - 1, -old, 0.0, 2 * old, -1.0});
  return draw.one_of(
      {-old, -old, 2 * old, old / 2, 1.125 * old, old + 1, 0.0, 1.0, std::abs(old) < 0.01 ? 0.25 : 3 * old});
}

void change_value(Case& edited, const std::string& name, Draw& draw) {
  Tensor value = *find_given(edited, name);
  const auto set = [&](int64_t at, double number) {
    is_float(value.dtype())
        ? value.set_real(at, number)
        : value.set_integer(at, value.dtype() == DType::boolean ? 1 - value.integer(at) : std::llround(number));
  };
  const int64_t at = draw.between(0, value.size() - 1);
  const double number = other_number(std::clamp(value.real(at), -1e9, 1e9), is_float(value.dtype()), draw);
  if (value.size() == 1 || !is_float(value.dtype()) || draw.percent(50)) {
    set(at, number);
  } else {
    // A matcher may look for a tensor of ones or zeros, or take every factor for positive.
    const int64_t form = draw.between(-1, 1);
    for (int64_t i = 0; i < value.size(); ++i) set(i, form < 0 ? -std::abs(value.real(i)) : static_cast<double>(form));
  }
  set_given(edited, name, value);
}

// The old elements in turn. Those that repeat differ a little, unless `stays_uniform`.
Tensor refilled(const Tensor& old, const Shape& shape, bool stays_uniform) {
  Tensor tensor({old.dtype(), shape});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t from = i % old.size();
    const int64_t round = stays_uniform ? 0 : i / old.size() % 4;
    is_float(old.dtype()) ? tensor.set_real(i, old.real(from) * (1 - 0.125 * static_cast<double>(round)))
                          : tensor.set_integer(i, old.integer(from));
  }
  return tensor;
}

enum class ShapeChange { more_axes, fewer_elements, other_axis };

// `beside` is the shape of a tensor that it meets.
Shape other_shape(Shape shape, const Shape& beside, ShapeChange change, Draw& draw) {
  const auto rank = static_cast<int64_t>(std::max(shape.size(), beside.size()));
  if (change == ShapeChange::more_axes) {
    const int64_t wanted =
        draw.one_of({std::ssize(shape) + 1, std::max(rank, std::ssize(shape) + 1), rank + 1, rank + 1});
    shape.insert(shape.begin(), wanted - shape.size(), 1);
    if (draw.percent(25)) shape[0] = draw.one_of(beside.empty() ? Shape{2} : beside);
    return shape;
  }
  if (change == ShapeChange::fewer_elements) {
    const int64_t form = shape.empty() ? 0 : draw.between(0, shape.size() > 1 ? 3 : 1);
    if (form < 2) return form == 0 ? Shape{1} : Shape{};
    form == 2 ? void(shape[draw.index(shape.size())] = 1) : void(shape.erase(shape.begin()));
    return shape;
  }
  if (beside.empty() || draw.percent(25)) return beside;
  const size_t axis = draw.index(beside.size());
  Shape along(beside.size() - axis, 1);
  along[0] = beside[axis];
  return along;
}

// An attribute as the operator's own generator draws it. If the drawn layer lacks it, so will the node.
void borrow_attribute(Model::Node& node, const std::string& name, Draw& draw) {
  const Generator* generator = find_generator(operator_key(node.domain, node.op_type));
  if (generator == nullptr) return;
  Draft draft(std::nullopt);
  const DType dtype = generator->dtypes.contains(DType::f32) ? DType::f32 : generator->dtypes.members()[0];
  draw_single_layer(draft, *generator, {draw.seed(), dtype, SizeClass::tiny, Draw::Odds::even});
  for (const LayerId id : draft.graph.layers()) {
    if (operator_key(draft.graph.layer(id).op) != generator->op) continue;
    Attributes drawn = draft.graph.layer(id).op.attributes();
    node.attributes.erase(name);
    if (drawn.contains(name)) node.attributes.insert(drawn.extract(name));
  }
}

// The other operators that its struct serves, such as Sub and Mul for Add.
Strings siblings_of(const Operator& op) {
  Strings siblings;
  for (const Generator* generator : graph_fillers()) {
    const Operator* other = find_operator_by_key(generator->op);
    if (other != nullptr && other->type() == op.type() && other->name() != op.name())
      siblings.emplace_back(other->name());
  }
  return siblings;
}

// Puts a node that changes nothing before a node's operand. An optimiser removes it, and may then match.
void insert_vanishing_node(Case& edited, size_t index, size_t operand, const TensorType& type, Draw& draw) {
  const std::string source = edited.model->nodes[index].inputs[operand];
  Model::Node added{.inputs = {source}, .outputs = {free_name(edited, source + "_same")}};
  const auto with_constant = [&](const char* op, const Tensor& value) {
    added.op_type = op;
    added.inputs.push_back(free_name(edited, source + "_neutral"));
    set_given(edited, added.inputs.back(), value);
  };
  switch (draw.index(7)) {
    case 0: added.op_type = "Identity"; break;
    case 1: added.op_type = "Dropout"; break;
    case 2:
      added.op_type = "Cast";
      added.attributes.emplace("to", int64_t{onnx_code(type.dtype)});
      break;
    case 3: with_constant(draw.one_of({"Reshape", "Expand"}), Tensor::list(type.shape)); break;
    case 4: with_constant(draw.one_of({"Add", "Sub"}), Tensor({type.dtype, {}})); break;
    case 5: with_constant(draw.one_of({"Mul", "Div"}), Tensor::of_reals({type.dtype, {}}, {1})); break;
    default: added.op_type = "Concat"; added.attributes.emplace("axis", int64_t{0});
  }
  std::vector<Model::Node>& nodes = edited.model.edit().nodes;
  nodes[index].inputs[operand] = added.outputs[0];
  nodes.insert(nodes.begin() + static_cast<int64_t>(index), added);
}

// In place of the tensor as an output, if it is one. Some readers see only its shape.
void add_reader(Case& edited, const std::string& name, Draw& draw) {
  const std::string result = free_name(edited, name + "_read");
  Model& model = edited.model.edit();
  model.nodes.push_back({.op_type = draw.one_of({"Abs", "Abs", "Neg", "Transpose", "Shape", "Flatten"}),
                         .inputs = {name},
                         .outputs = {result}});
  if (model.nodes.back().op_type != "Shape")
    std::erase_if(model.outputs, [&](const Model::Value& output) { return output.name == name; });
  model.outputs.push_back({result});
}

// Quantized tensors come in many types, of which a matcher may have thought of two. A low-bit float has no zero point.
void change_stored_type(Case& edited, DType old, Draw& draw) {
  using enum DType;
  const DType dtype = draw.one_of({u8, i8, u16, i16, i32, i4, u4, f8e4m3fn, f8e4m3fn, f8e5m2});
  const auto [lowest, highest] = is_float(dtype) ? ops::QuantizedRange{-16, 16} : ops::QuantizedRange::of(dtype);
  for (const std::string& name : given_names(edited)) {
    if (find_given(edited, name)->dtype() != old) continue;
    const bool is_zero_point = is_float(dtype) && find_given(edited, name)->shape().size() < 2;
    change_given(edited, name, [&](Tensor& value, size_t /*set*/) {
      std::vector<double> numbers = value.reals();
      for (double& number : numbers)
        number = is_zero_point ? 0 : std::clamp(number, static_cast<double>(lowest), static_cast<double>(highest));
      value = Tensor::of_reals({dtype, value.shape()}, numbers);
    });
  }
}

class NearMissList {
 public:
  explicit NearMissList(const Case& source) : source_(source), types_(types_by_name(source)) {}

  std::vector<NearMiss> list() && {
    for (const std::string& name : given_names(source_)) {
      if (types_.contains(name) && types_.at(name).size() > 0) add_for_given(name);
    }
    for (const DType dtype : {DType::u8, DType::i8}) {
      const auto has_it = [&](const std::string& name) { return find_given(source_, name)->dtype() == dtype; };
      for (int i = 0; i < 3 && std::ranges::any_of(given_names(source_), has_it); ++i)
        add("stored-type", std::string(printable(dtype)),
            [=](Case& edited, Draw& draw) { change_stored_type(edited, dtype, draw); });
    }
    for (size_t index = 0; index < source_.model->nodes.size(); ++index) {
      add_for_operator(index);
      add_for_operands(index);
      add_for_result(source_.model->nodes[index]);
    }
    return std::move(all_);
  }

 private:
  void add(std::string_view kind, std::string place, std::function<void(Case&, Draw&)> apply) {
    all_.push_back({kind, std::move(place), std::move(apply)});
  }

  static std::string place_of(const NodePort& port) { return port.op + '.' + port.name; }

  // Of the result of the first node that reads it.
  Shape shape_beside(const std::string& name) const {
    for (const Model::Node& node : source_.model->nodes) {
      if (std::ranges::count(node.inputs, name) > 0 && types_.contains(node.outputs.at(0)))
        return types_.at(node.outputs[0]).shape;
    }
    return {};
  }

  void add_for_given(const std::string& name) {
    const bool is_fixed = is_constant(source_, name);
    const std::string place = place_of(port_reading(source_, name));
    add("constant-or-input", place,
        [=](Case& edited, Draw& /*draw*/) { is_fixed ? make_input(edited, name) : make_constant(edited, name); });
    // A single number has many telling values, and a table of weights few.
    for (int i = 0; is_fixed && i < (types_.at(name).size() == 1 ? 3 : 1); ++i) {
      add("value", place, [=](Case& edited, Draw& draw) { change_value(edited, name, draw); });
    }
    if (types_.at(name).dtype == DType::i64) return;
    for (const ShapeChange change : {ShapeChange::more_axes, ShapeChange::fewer_elements, ShapeChange::other_axis}) {
      add("shape", change == ShapeChange::more_axes ? place + " rank" : place,
          [=, old = types_.at(name).shape, beside = shape_beside(name)](Case& edited, Draw& draw) {
            const Shape shape = other_shape(old, beside, change, draw);
            const bool stays_uniform = draw.percent(25);
            if (element_count(shape) > most_varied_elements) return;
            change_given(edited, name,
                         [&](Tensor& value, size_t /*set*/) { value = refilled(value, shape, stays_uniform); });
          });
    }
  }

  void add_for_operator(size_t index) {
    const Model::Node& node = source_.model->nodes[index];
    const Operator* op = find_operator(node.domain, node.op_type);
    if (op == nullptr) return;
    for (const std::string& name : op->attribute_names()) {
      add("attribute", node.op_type + '.' + name,
          [=](Case& edited, Draw& draw) { borrow_attribute(edited.model.edit().nodes[index], name, draw); });
    }
    for (size_t i = 0; i < node.inputs.size() && !op->schema().has_variadic_inputs(); ++i) {
      if (!op->schema().input(i).is_optional || find_given(source_, node.inputs[i]) == nullptr) continue;
      add("absent-input", place_of(input_port(node, i)), [=](Case& edited, Draw& /*draw*/) {
        Strings& operands = edited.model.edit().nodes[index].inputs;
        const std::string name = std::exchange(operands[i], "");
        while (!operands.empty() && operands.back().empty()) operands.pop_back();
        erase_if_unread(edited, name);
      });
    }
    if (const Strings siblings = siblings_of(*op); !siblings.empty()) {
      add("sibling", node.op_type,
          [=](Case& edited, Draw& draw) { edited.model.edit().nodes[index].op_type = draw.one_of(siblings); });
    }
  }

  void add_for_operands(size_t index) {
    const Strings& inputs = source_.model->nodes[index].inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].empty() || !types_.contains(inputs[i])) continue;
      const TensorType type = types_.at(inputs[i]);
      const std::string place = place_of(input_port(source_.model->nodes[index], i));
      const bool can_swap = i > 0 && types_.contains(inputs[i - 1]) && types_.at(inputs[i - 1]).dtype == type.dtype;
      // Twice, since each place has this one form, and exporters differ in it more than in anything else.
      for (int turn = 0; can_swap && turn < 2; ++turn) {
        add("operand-order", place, [=](Case& edited, Draw& /*draw*/) {
          Strings& operands = edited.model.edit().nodes[index].inputs;
          std::swap(operands[i - 1], operands[i]);
        });
      }
      if (find_given(source_, inputs[i]) == nullptr && type.dtype != DType::boolean) {
        add("vanishing-node", place,
            [=](Case& edited, Draw& draw) { insert_vanishing_node(edited, index, i, type, draw); });
      }
      if (is_read_twice(inputs[i])) add_other_source(index, i, type, place);
    }
  }

  bool is_read_twice(const std::string& name) const {
    int64_t readers = 0;
    for (const Model::Node& node : source_.model->nodes) readers += std::ranges::count(node.inputs, name);
    return readers > 1;
  }

  // A matcher may not check that two operands are one tensor, as in x * Sigmoid(y).
  void add_other_source(size_t index, size_t operand, const TensorType& type, const std::string& place) {
    add("other-source", place, [=](Case& edited, Draw& draw) {
      const std::string old = edited.model->nodes[index].inputs[operand];
      const std::string name = free_name(edited, old + "_other");
      if (is_constant(edited, old)) {
        set_given(edited, name, *find_given(edited, old));
        if (type.size() > 0) change_value(edited, name, draw);
      } else {
        Random random(draw.seed());
        Tensors values;
        while (values.size() < edited.data.size()) values.push_back(Values::normal().draw(type, random));
        add_input(edited, name, values);
      }
      edited.model.edit().nodes[index].inputs[operand] = name;
    });
  }

  void add_for_result(const Model::Node& node) {
    const std::string name = node.outputs.at(0);
    if (name.empty()) return;
    add("second-reader", node.op_type, [=](Case& edited, Draw& draw) { add_reader(edited, name, draw); });
    if (!is_output(source_, name))
      add("inner-output", node.op_type,
          [=](Case& edited, Draw& /*draw*/) { edited.model.edit().outputs.push_back({name}); });
  }

  const Case& source_;
  TypesByName types_;
  std::vector<NearMiss> all_;
};

}  // namespace

std::vector<NearMiss> near_misses_of(const Case& source) { return NearMissList(source).list(); }

std::optional<Case> apply_near_miss(const Case& source, const NearMiss& miss, Draw& draw) {
  const std::string before = *source.model.bytes();
  for (int attempt = 0; attempt < most_tries; ++attempt) {
    Case edited = source;
    undeclare_outputs(edited);
    miss.apply(edited, draw);
    try {
      const Examination found = examine(edited);
      if (found.violation ||
          std::ranges::any_of(found.outputs, [](const TensorType& type) { return type.size() > most_varied_elements; }))
        continue;
      declare_outputs(edited, found.outputs);
    } catch (const Error&) {  // A form that the engine lacks, or one past a limit.
      continue;
    }
    if (*edited.model.bytes() == before) continue;
    edited.change = text("{} {}", miss.kind, miss.place);
    edited.before_change = [source] { return source; };
    return edited;
  }
  return std::nullopt;
}

}  // namespace assay
