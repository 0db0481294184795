#include "fuzz/models/restructuring.h"

#include <algorithm>
#include <array>
#include <set>

#include "conformance/case/edits.h"
#include "engine/graph/opsets.h"
#include "engine/ops/catalog.h"
#include "fuzz/models/encoding.h"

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

class Restructurer {
 public:
  Restructurer(Case& mutant, Random& random, const Scramble& scramble)
      : case_(mutant), model_(mutant.model.edit()), random_(random), scramble_(scramble) {}

  void apply() {
    using Step = void (Restructurer::*)();
    static constexpr std::array<Step, 10> steps{&Restructurer::add_attribute,   &Restructurer::toggle_run_time,
                                                &Restructurer::rewire_input,    &Restructurer::toggle_output,
                                                &Restructurer::change_operator, &Restructurer::change_opset,
                                                &Restructurer::append_node,     &Restructurer::declare_output,
                                                &Restructurer::change_choices,  &Restructurer::change_choices};
    if (given_names(case_).empty()) add_tensor();
    if (model_.nodes.empty()) append_node();
    node_ = below(model_.nodes.size());
    (this->*one_of(steps))();
  }

 private:
  size_t below(size_t count) { return random_.between(0, static_cast<int64_t>(count) - 1); }
  bool one_in(size_t count) { return below(count) == 0; }
  template <class List>
  typename List::value_type one_of(const List& list) {
    return list[below(list.size())];
  }
  Model::Node& node() { return model_.nodes[node_]; }

  Tensor any_value() {
    TensorType type{one_in(2) ? DType::i64 : one_in(2) ? DType::f32 : one_of(all_dtypes), Shape(below(3))};
    for (int64_t& extent : type.shape) extent = random_.between(0, 4);
    Tensor made(type);
    for (int64_t i = 0; i < made.size(); ++i) made.set_integer(i, random_.between(0, 3));
    return made;
  }

  AttributeValue any_attribute() {
    const size_t length = below(5);
    switch (below(10)) {
      case 0: return 1.0F;
      case 1: return std::string("constant");
      case 2: return Floats(length, 1);
      case 3: return Strings(length, "Tanh");
      case 4: return any_value();
      case 5:
      case 6: return Ints(length, random_.between(0, 2));
      default: return random_.between(0, 2);
    }
  }

  std::string fresh_name() { return text("t{:x}", below(1 << 24)); }

  std::string add_tensor() {
    std::string name = fresh_name();
    set_given(case_, name, any_value());
    return name;
  }

  std::string any_tensor() {
    if (one_in(2)) return add_tensor();
    const Strings& results = model_.nodes[below(model_.nodes.size())].outputs;
    return one_of(results.empty() || one_in(2) ? given_names(case_) : results);
  }

  void add_attribute() {
    const Operator* op = find_operator(node().domain, node().op_type);
    if (op == nullptr) return;
    std::string name = one_of(likely_attributes(*op));
    if (one_in(4)) scramble_(name);
    node().attributes[name] = any_attribute();
  }

  void toggle_run_time() {
    const std::string name = one_of(given_names(case_));
    (is_constant(case_, name) ? make_input : make_constant)(case_, name);
  }

  void rewire_input() {
    const size_t place = below(node().inputs.size() + 1);
    const std::string source = any_tensor();
    node().inputs.resize(std::max(node().inputs.size(), place + 1));
    node().inputs[place] = source;
  }

  // Asks for an output, or leaves one out, even the only one.
  void toggle_output() {
    Strings& outputs = node().outputs;
    const size_t place = below(outputs.size() + 1);
    outputs.resize(std::max(outputs.size(), place + 1));
    outputs[place] = outputs[place].empty() ? fresh_name() : "";
  }

  void change_operator() {
    const Operator& op = catalog()[below(catalog().size())];
    node().domain = op.schema().domain;
    node().op_type = op.name();
    node().attributes = op.attributes();
    model_.opsets.emplace(node().domain, 1);
  }

  // Older opsets took as attributes what are now inputs.
  void change_opset() {
    model_.opsets[""] = random_.between(0, newest_opset + 1);
    const Operator* op = find_operator(node().domain, node().op_type);
    if (op == nullptr || op->schema().inputs.empty() || one_in(2)) return;
    for (Strings& inputs = node().inputs; inputs.size() > 1; inputs.pop_back()) {
      const Tensor* value = find_given(case_, inputs.back());
      if (value == nullptr || value->size() > 16) continue;
      AttributeValue& attribute = node().attributes[lower_case(op->schema().input(inputs.size() - 1).name)];
      if (is_float(value->dtype())) {
        attribute = 0.5F;
      } else {
        attribute = value->integers();
      }
    }
  }

  void append_node() {
    const std::string source = model_.outputs.empty() ? given_names(case_)[0] : one_of(model_.outputs).name;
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
    DeclaredType& type = model_.outputs[below(model_.outputs.size())].type;
    type = type.dtype ? DeclaredType{} : DeclaredType::exactly(find_given(case_, one_of(given_names(case_)))->type());
  }

  void change_choices() { scramble_(model_.metadata[std::string(choices_key)]); }

  Case& case_;
  Model& model_;
  Random& random_;
  const Scramble& scramble_;
  size_t node_ = 0;
};

}  // namespace

void restructure(Case& mutant, Random& random, const Scramble& scramble) {
  Restructurer(mutant, random, scramble).apply();
}

void expose_results(Case& mutant) {
  for (const std::string& name : given_names(mutant)) erase_if_unread(mutant, name);
  Model& model = mutant.model.edit();
  std::set<std::string> results;
  for (const Model::Node& writer : model.nodes) results.insert(writer.outputs.begin(), writer.outputs.end());
  results.erase("");
  std::erase_if(model.outputs, [&](const Model::Value& output) { return results.erase(output.name) == 0; });
  for (const std::string& name : results) {
    if (!is_read(mutant, name)) model.outputs.push_back({name});
  }
}

}  // namespace assay::fuzz
