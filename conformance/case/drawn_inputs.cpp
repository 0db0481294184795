#include "conformance/case/drawn_inputs.h"

#include <algorithm>
#include <functional>
#include <sstream>

#include "conformance/case/values.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

// Small enough for every integer type.
constexpr int64_t largest_divisor = 7;

struct Range {
  double low = 0;
  double high = 0;
};

// Whether the node takes that tensor as positions in its first input.
bool indexes_with(const Model::Node& node, const Operator& op, const std::string& name) {
  const std::vector<Port>& ports = op.schema().inputs;
  for (size_t i = 0; i < std::min(node.inputs.size(), ports.size()); ++i) {
    if (ports[i].role == Role::indices && node.inputs[i] == name) return true;
  }
  return false;
}

// The extent of the table that the node's indices count along. Without one such axis, the least.
int64_t indexed_extent(const Model::Node& node, const Operator& op, const Shape& table) {
  const std::vector<AttributeSpec> specs = op.attribute_specs();
  const auto spec = std::ranges::find(specs, Role::axis, &AttributeSpec::role);
  Attributes attributes = node.attributes;
  attributes.merge(op.attributes(Operator::Listing::spelled));
  const int64_t* axis = spec == specs.end() ? nullptr : std::get_if<int64_t>(&attributes[spec->name]);
  const int64_t rank = std::ssize(table);
  return axis != nullptr && *axis >= -rank && *axis < rank ? table[(*axis + rank) % rank] : std::ranges::min(table);
}

bool is_open(const OpenDimension& dimension) {
  return dimension.bounds.low < dimension.bounds.high && dimension.sum_of.empty();
}

class InputMaker {
 public:
  InputMaker(const Model& model, const InputChoices& choices, const InputGuesses& guesses)
      : model_(model), guesses_(guesses), given_(model.inputs.size()), dimensions_(list_open_dimensions(model)) {
    for (const std::string& choice : choices.dimensions) bound_dimension(choice);
    for (const std::string& choice : choices.ranges) set_range(choice);
    Strings unnamed;
    for (const std::string& choice : choices.files) {
      const size_t equals = choice.rfind('=');
      if (equals == std::string::npos || std::filesystem::exists(choice)) {
        unnamed.push_back(choice);
      } else {
        load(index_of(choice.substr(0, equals)), choice.substr(equals + 1));
      }
    }
    for (const std::string& file : unnamed)
      load(std::ranges::find(given_, std::optional<Tensor>()) - given_.begin(), file);
  }

  const std::vector<OpenDimension>& dimensions() const { return dimensions_; }

  Tensors make(Random& random) const {
    Tensors inputs;
    for (size_t i = 0; i < given_.size(); ++i)
      inputs.push_back(given_[i] ? *given_[i] : draw(model_.inputs[i], random));
    return inputs;
  }

 private:
  size_t index_of(const std::string& name) const {
    Strings names;
    for (const Model::Value& input : model_.inputs) names.push_back(input.name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw BadInput(text("there is no input '{}'; the inputs are {}", name, join(names)));
    return found - names.begin();
  }

  void bound_dimension(const std::string& typed) {
    const auto [name, bounds] = DimensionChoice::parse(typed, 0);
    const auto found = std::ranges::find(dimensions_, name, &OpenDimension::name);
    if (found == dimensions_.end()) {
      Strings names;
      for (const OpenDimension& dimension : dimensions_) names.push_back(dimension.name);
      throw BadInput(
          text("no input has a dimension '{}'; the symbols are: {}", name, names.empty() ? "none" : join(names)));
    }
    found->bounds = bounds;
    found->sum_of.clear();
  }

  void set_range(const std::string& choice) {
    const size_t equals = choice.rfind('=');
    std::istringstream bounds(choice.substr(equals + 1));
    Range range;
    if (equals == std::string::npos || !(bounds >> range.low) || bounds.get() != ':' || !(bounds >> range.high) ||
        !bounds.eof() || range.low > range.high) {
      throw BadInput(text("--range {}: expected NAME=LOW:HIGH, such as input_ids=0:999", choice));
    }
    ranges_[model_.inputs[index_of(choice.substr(0, equals))].name] = range;
  }

  void load(size_t index, const std::filesystem::path& file) {
    if (index >= given_.size()) throw BadInput(text("{}: the model has only {} inputs", file.string(), given_.size()));
    const Model::Value& input = model_.inputs[index];
    const bool is_npy = equal_ignoring_case(file.extension().string(), ".npy");
    const Tensor tensor = is_npy ? load_npy(file) : load_tensor(file, input.type.dtype);
    if (!input.type.admits(tensor.type())) {
      throw BadInput(
          text("{} holds {}, but the input '{}' is {}", file.string(), tensor.type(), input.name, input.type));
    }
    for (size_t axis = 0; input.type.dimensions && axis < tensor.shape().size(); ++axis) {
      const auto open = std::ranges::find(dimensions_, dimension_name(input, axis), &OpenDimension::name);
      if (open == dimensions_.end() || open->bounds.low == open->bounds.high) continue;
      open->bounds = {tensor.shape()[axis], tensor.shape()[axis]};
      open->sum_of.clear();
    }
    given_[index] = tensor;
  }

  int64_t extent_of(const Model::Value& input, size_t axis) const {
    if (const std::optional<int64_t> fixed = input.type.dimensions.value()[axis].extent) return *fixed;
    return extent_of(dimension_name(input, axis));
  }

  int64_t extent_of(const std::string& dimension) const {
    const OpenDimension& open = *std::ranges::find(dimensions_, dimension, &OpenDimension::name);
    if (!open.sum_of.empty()) return extent_of(open.sum_of[0]) + extent_of(open.sum_of[1]);
    const auto guess = guesses_.extents.find(open.name);
    return open.bounds.nearest(guess != guesses_.extents.end() ? guess->second : open.is_batch ? 1 : 16);
  }

  // Empty if it is computed.
  Shape shape_of_given(const std::string& name) const {
    if (const std::optional<Tensor> constant = find_constant(name)) return constant->shape();
    const auto input = std::ranges::find(model_.inputs, name, &Model::Value::name);
    Shape shape;
    while (input != model_.inputs.end() && input->type.dimensions && shape.size() < input->type.dimensions->size())
      shape.push_back(extent_of(*input, shape.size()));
    return shape;
  }

  // The rows of the smallest table that the input indexes.
  std::optional<int64_t> table_size(const std::string& name) const {
    std::optional<int64_t> rows;
    for (const Model::Node& node : model_.nodes) {
      const Operator* op = find_operator(node.domain, node.op_type);
      if (op == nullptr || !indexes_with(node, *op, name)) continue;
      const Shape table = shape_of_given(node.inputs[0]);
      if (table.empty() || std::ranges::count(table, 0) > 0) continue;
      rows = std::min(rows.value_or(INT64_MAX), indexed_extent(node, *op, table));
    }
    return rows;
  }

  std::optional<Tensor> find_constant(const std::string& name) const {
    const auto initializer = std::ranges::find(model_.initializers, name, &Model::Initializer::name);
    if (initializer != model_.initializers.end()) return initializer->value;
    for (const Model::Node& node : model_.nodes) {
      const auto value = node.attributes.find("value");
      if (node.op_type != "Constant" || node.outputs != Strings{name} || value == node.attributes.end()) continue;
      if (const auto* tensor = std::get_if<Tensor>(&value->second)) return *tensor;
    }
    return std::nullopt;
  }

  // The integer that an input must equal for an If to take its first branch, such as a sample rate.
  std::optional<int64_t> selector_value(const std::string& name) const {
    for (const Model::Node& node : model_.nodes) {
      if (node.op_type != "Equal" || node.inputs.size() != 2 || std::ranges::count(node.inputs, name) != 1) continue;
      const auto branches_on_it = [&](const Model::Node& reader) {
        return reader.op_type == "If" && !reader.inputs.empty() && node.outputs == Strings{reader.inputs[0]};
      };
      const std::optional<Tensor> other = find_constant(node.inputs[node.inputs[0] == name ? 1 : 0]);
      if (other && other->size() == 1 && !is_float(other->dtype()) && std::ranges::any_of(model_.nodes, branches_on_it))
        return other->integer(0);
    }
    return std::nullopt;
  }

  // A decoder counts its tokens by adding up such a mask, so a 0 in it would leave the end of the cache undefined.
  bool marks_all_tokens(const Model::Value& input) const {
    const size_t rank = input.type.dimensions->size();
    if (rank == 0 || is_float(*input.type.dtype)) return false;
    const std::vector<OpenDimension> declared = list_open_dimensions(model_);
    const auto last = std::ranges::find(declared, dimension_name(input, rank - 1), &OpenDimension::name);
    return last != declared.end() && !last->sum_of.empty();
  }

  Values values_for(const Model::Value& input) const {
    const std::string& name = input.name;
    const DType dtype = *input.type.dtype;
    if (const auto found = ranges_.find(name); found != ranges_.end()) {
      const auto [low, high] = found->second;
      return is_float(dtype) ? Values::uniform(low, high) : Values::whole(std::llround(low), std::llround(high));
    }
    if (const std::optional<int64_t> rows = table_size(name); rows && !is_float(dtype)) {
      return Values::whole(0, std::min(*rows - 1, highest_integer(dtype)));
    }
    if (marks_all_tokens(input)) return Values::whole(1, 1);
    if (const std::optional<int64_t> value = selector_value(name)) return Values::whole(*value, *value);
    if (guesses_.divisors.contains(name)) {
      if (is_float(dtype)) return Values::uniform(1, largest_divisor);
      return Values::whole(1, std::min(largest_divisor, highest_integer(dtype)));
    }
    return is_float(dtype) ? Values::normal() : Values::whole(0, 1);
  }

  Tensor draw(const Model::Value& input, Random& random) const {
    if (!input.type.dtype || !input.type.dimensions) {
      throw BadInput(text("the input '{}' is declared as {}, so give it with --input", input.name, input.type));
    }
    TensorType type{*input.type.dtype, {}};
    while (type.shape.size() < input.type.dimensions->size()) type.shape.push_back(extent_of(input, type.shape.size()));
    if (!is_addressable(type.shape)) throw BadInput(text("the input '{}' is too large: {}", input.name, type));
    return values_for(input).draw(type, random);
  }

  const Model& model_;
  const InputGuesses& guesses_;
  std::vector<std::optional<Tensor>> given_;
  std::vector<OpenDimension> dimensions_;
  std::map<std::string, Range> ranges_;
};

}  // namespace

std::vector<OpenDimension> open_dimensions(const Model& model, const InputChoices& choices) {
  std::vector<OpenDimension> dimensions = InputMaker(model, choices, {}).dimensions();
  std::erase_if(dimensions, std::not_fn(is_open));
  return dimensions;
}

Tensors make_inputs(const Model& model, const InputChoices& choices, Random& random, const InputGuesses& guesses) {
  return InputMaker(model, choices, guesses).make(random);
}

}  // namespace assay
