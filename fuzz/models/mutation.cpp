#include "fuzz/models/mutation.h"

#include <algorithm>
#include <array>
#include <set>

#include "engine/model/onnx.h"
#include "engine/ops/catalog.h"
#include "fuzz/models/sample.h"

namespace assay::fuzz {
namespace {

// What older opsets had, and no schema of ours names as an attribute or a port.
constexpr std::array old_attributes{"axis",    "broadcast", "consumed_inputs", "is_test", "output_sequence", "paddings",
                                    "spatial", "value"};

Strings likely_attributes(const Operator& op) {
  Strings names = op.attribute_names();
  names.insert(names.end(), old_attributes.begin(), old_attributes.end());
  for (const Port& port : op.schema().inputs) names.push_back(lower_case(port.name));
  return names;
}

class Mutator {
 public:
  Mutator(Model& model, Dice& dice) : model_(model), dice_(dice) {}

  void mutate() {
    using Step = void (Mutator::*)();
    // Those that tend to keep a model valid come more than once.
    static constexpr std::array<Step, 20> steps{
        &Mutator::change_tensor,    &Mutator::change_tensor,    &Mutator::change_tensor,    &Mutator::change_tensor,
        &Mutator::change_attribute, &Mutator::change_attribute, &Mutator::change_attribute, &Mutator::add_attribute,
        &Mutator::replace_extent,   &Mutator::replace_extent,   &Mutator::replace_dtype,    &Mutator::toggle_run_time,
        &Mutator::change_inputs,    &Mutator::change_outputs,   &Mutator::change_operator,  &Mutator::change_opset,
        &Mutator::append_node,      &Mutator::declare_output,   &Mutator::change_choices,   &Mutator::change_choices,
    };
    if (model_.initializers.empty()) add_tensor();
    if (model_.nodes.empty()) append_node();
    node_ = dice_.within(model_.nodes) - model_.nodes.begin();
    (this->*(*dice_.within(steps)))();
    drop_unread_tensors();
    expose_results();
  }

 private:
  Model::Node& node() { return model_.nodes[node_]; }

  void change_tensor() { dice_.change(dice_.within(model_.initializers)->value); }

  // In every tensor, so that those which must agree still do.
  void replace_extent() {
    const Shape sample = dice_.within(model_.initializers)->value.shape();
    if (sample.empty()) return;
    const int64_t old_extent = *dice_.within(sample);
    int64_t new_extent = dice_.extent();
    if (dice_.one_in(6)) dice_.change(new_extent);
    for (auto& [name, value] : model_.initializers) {
      Shape shape = value.shape();
      std::ranges::replace(shape, old_extent, new_extent);
      value = recast(value, {value.dtype(), shape});
    }
  }

  void replace_dtype() {
    const DType old_dtype = dice_.within(model_.initializers)->value.dtype();
    const DType new_dtype = *dice_.within(all_dtypes);
    for (auto& [name, value] : model_.initializers) {
      if (value.dtype() == old_dtype) value = recast(value, {new_dtype, value.shape()});
    }
  }

  void toggle_run_time() {
    const std::string key = run_time_key(dice_.within(model_.initializers)->name);
    if (model_.metadata.erase(key) == 0) model_.metadata[key];
  }

  void change_attribute() {
    Attributes& attributes = node().attributes;
    if (attributes.empty()) {
      add_attribute();
    } else if (dice_.one_in(8)) {
      attributes.erase(dice_.within(attributes));
    } else {
      dice_.change(dice_.within(attributes)->second);
    }
  }

  void add_attribute() {
    const Operator* op = find_operator(node().domain, node().op_type);
    if (op == nullptr) return;
    const Attributes defaults = op->attributes(Operator::Listing::spelled);
    if (!defaults.empty() && !dice_.one_in(3)) {
      dice_.change(node().attributes.insert(*dice_.within(defaults)).first->second);
      return;
    }
    const Strings names = likely_attributes(*op);
    std::string name = *dice_.within(names);
    if (dice_.one_in(3)) dice_.change(name);
    node().attributes[name] = dice_.attribute();
  }

  void change_inputs() {
    Strings& inputs = node().inputs;
    if (inputs.empty() || dice_.one_in(3)) {
      inputs.push_back(any_tensor());
    } else if (dice_.one_in(3)) {
      inputs.pop_back();
    } else {
      std::string& input = *dice_.within(inputs);
      input = dice_.one_in(4) ? "" : any_tensor();
    }
  }

  void change_outputs() {
    Strings& outputs = node().outputs;
    if (outputs.empty() || dice_.one_in(2)) {
      outputs.push_back(fresh_name());
    } else if (dice_.one_in(2)) {
      outputs.pop_back();
    } else {
      std::string& output = *dice_.within(outputs);
      output = output.empty() ? fresh_name() : "";
    }
  }

  void change_operator() {
    const Operator& op = *dice_.within(catalog());
    node().domain = op.schema().domain;
    node().op_type = op.name();
    node().attributes = op.attributes();
    model_.opsets.emplace(node().domain, 1);
  }

  // Older opsets took as attributes what are now inputs.
  void change_opset() {
    model_.opsets[""] = static_cast<int64_t>(dice_.below(canonical_opset + 6));
    const Operator* op = find_operator(node().domain, node().op_type);
    if (op == nullptr || op->schema().inputs.empty() || dice_.one_in(2)) return;
    for (Strings& inputs = node().inputs; inputs.size() > 1; inputs.pop_back()) {
      const auto given = std::ranges::find(model_.initializers, inputs.back(), &Model::Initializer::name);
      if (given == model_.initializers.end() || given->value.size() > 16) continue;
      const Tensor& value = given->value;
      AttributeValue& attribute = node().attributes[lower_case(op->schema().input(inputs.size() - 1).name)];
      if (is_float(value.dtype())) {
        attribute = 0.5F;
      } else {
        attribute = value.integers();
      }
    }
  }

  void append_node() {
    const std::string source =
        model_.outputs.empty() ? model_.initializers[0].name : dice_.within(model_.outputs)->name;
    node_ = model_.nodes.size();
    model_.nodes.emplace_back();
    change_operator();
    for (const Port& port : find_operator(node().domain, node().op_type)->schema().inputs) {
      if (!port.is_optional) node().inputs.push_back(port.is_static ? add_tensor() : source);
    }
    node().outputs = {fresh_name()};
  }

  void declare_output() {
    if (model_.outputs.empty()) return;
    DeclaredType& type = dice_.within(model_.outputs)->type;
    type = type.dtype ? DeclaredType{} : DeclaredType::exactly(dice_.within(model_.initializers)->value.type());
  }

  void change_choices() { dice_.change(model_.metadata[std::string(choices_key)]); }

  std::string fresh_name() { return text("t{:x}", dice_.below(1 << 24)); }

  std::string add_tensor() {
    model_.initializers.push_back({fresh_name()});
    model_.initializers.back().value = dice_.tensor();
    return model_.initializers.back().name;
  }

  std::string any_tensor() {
    if (dice_.one_in(2)) return add_tensor();
    const Strings& results = dice_.within(model_.nodes)->outputs;
    return results.empty() || dice_.one_in(2) ? dice_.within(model_.initializers)->name : *dice_.within(results);
  }

  std::set<std::string> read_names() const {
    std::set<std::string> names;
    for (const Model::Node& reader : model_.nodes) names.insert(reader.inputs.begin(), reader.inputs.end());
    return names;
  }

  void drop_unread_tensors() {
    const std::set<std::string> read = read_names();
    std::erase_if(model_.initializers, [&](const Model::Initializer& tensor) {
      if (!read.contains(tensor.name)) model_.metadata.erase(run_time_key(tensor.name));
      return !read.contains(tensor.name);
    });
  }

  // The outputs become those that still exist, and every result that nothing reads.
  void expose_results() {
    std::set<std::string> results;
    for (const Model::Node& writer : model_.nodes) results.insert(writer.outputs.begin(), writer.outputs.end());
    results.erase("");
    std::erase_if(model_.outputs, [&](const Model::Value& output) { return results.erase(output.name) == 0; });
    const std::set<std::string> read = read_names();
    for (const std::string& name : results) {
      if (!read.contains(name)) model_.outputs.push_back({name});
    }
  }

  Model& model_;
  Dice& dice_;
  size_t node_ = 0;
};

}  // namespace

std::string mutate_sample(std::string_view bytes, unsigned seed, const Scramble& scramble) {
  Model model;
  try {
    model = parse_model(bytes);
  } catch (const Error&) {
    model.opsets[""] = canonical_opset;
  }
  Dice dice(seed, scramble);
  Mutator(model, dice).mutate();
  return serialize_model(model);
}

}  // namespace assay::fuzz
