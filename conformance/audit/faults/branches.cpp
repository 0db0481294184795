// Faults of control flow and of functions. Each runs the model as a runtime with that mistake would read it.
#include <algorithm>
#include <utility>

#include "conformance/audit/faults/families.h"
#include "engine/model/functions.h"
#include "engine/model/subgraphs.h"
#include "engine/ops/control_flow.h"

namespace assay::audit {
namespace {

// Changes one node of a graph. It may add nodes and constants to that graph.
class NodeEdit {
 public:
  NodeEdit(Model& graph, Model::Node& edited, int nesting) : node(edited), depth(nesting), graph_(graph) {}

  Model::Node& node;
  const int depth;

  std::string constant(DType dtype, int64_t value) const {
    return add(graph_, "Constant", {}, {{"value", Tensor::of_integers({dtype, {}}, {value})}});
  }
  std::string before(std::string op_type, Strings inputs) const {
    return add(graph_, std::move(op_type), std::move(inputs));
  }
  bool has_input(size_t index) const {
    return index + captured_count(node) < node.inputs.size() && !node.inputs[index].empty();
  }

  static std::string add(Model& graph, std::string op_type, Strings inputs, Attributes attributes = {}) {
    const std::string output = text("fault{}", graph.nodes.size());
    graph.nodes.push_back({.op_type = std::move(op_type),
                           .inputs = std::move(inputs),
                           .outputs = {output},
                           .attributes = std::move(attributes)});
    return output;
  }

 private:
  Model& graph_;
};
using FaultyReading = void (*)(const NodeEdit&);
using Flow = ops::ControlFlow;

void misread(Model& graph, const std::string& op, FaultyReading change, int depth) {
  for (size_t i = 0, count = graph.nodes.size(); i < count; ++i) {
    Model::Node node = graph.nodes[i];
    edit_subgraphs(node, [&](Model& inner) { misread(inner, op, change, depth + 1); });
    if (node.op_type == op) change({graph, node, depth});
    graph.nodes[i] = std::move(node);
  }
}

void swap_branches(const NodeEdit& edit) {
  std::swap(edit.node.attributes.at("then_branch"), edit.node.attributes.at("else_branch"));
}

void swap_nested_branches(const NodeEdit& edit) {
  if (edit.depth > 0) swap_branches(edit);
}

void always_take_then(const NodeEdit& edit) { edit.node.inputs[0] = edit.constant(DType::boolean, 1); }

void swap_outputs(const NodeEdit& edit) {
  if (edit.node.outputs.size() > 1) std::swap(edit.node.outputs[0], edit.node.outputs[1]);
}

// An inner name hides the wrong outer one.
void confuse_captured(const NodeEdit& edit) {
  Strings& inputs = edit.node.inputs;
  if (captured_count(edit.node) > 1) inputs.back() = inputs[inputs.size() - 2];
}

void confuse_nested_captured(const NodeEdit& edit) {
  if (edit.depth > 0) confuse_captured(edit);
}

template <int64_t change>
void miscount_trips(const NodeEdit& edit) {
  std::string& count = edit.node.inputs[Flow::trip_count];
  if (edit.has_input(Flow::trip_count)) count = edit.before("Add", {count, edit.constant(DType::i64, change)});
}

void make_at_least_one_trip(const NodeEdit& edit) {
  std::string& count = edit.node.inputs[Flow::trip_count];
  if (edit.has_input(Flow::trip_count)) count = edit.before("Max", {count, edit.constant(DType::i64, 1)});
}

void ignore_first_condition(const NodeEdit& edit) {
  if (edit.has_input(Flow::condition)) edit.node.inputs[Flow::condition] = edit.constant(DType::boolean, 1);
}

void ignore_later_conditions(const NodeEdit& edit) {
  if (edit.has_input(Flow::trip_count))
    edit_subgraphs(edit.node, [](Model& body) { body.outputs[0].name = body.inputs[Flow::condition].name; });
}

void count_from_one(const NodeEdit& edit) {
  edit_subgraphs(edit.node, [](Model& body) {
    const std::string number = std::exchange(body.inputs[Flow::trip_count].name, "from_zero");
    const std::string one = NodeEdit::add(body, "Constant", {}, {{"value_int", int64_t{1}}});
    body.nodes.push_back({.op_type = "Add", .inputs = {"from_zero", one}, .outputs = {number}});
  });
}

size_t first_carried(const Model::Node& node) { return node.op_type == "Loop" ? size_t{Flow::first_carried} : 0; }

size_t carried_count(const Model::Node& node) {
  const auto scanned = node.attributes.find("num_scan_inputs");
  return node.inputs.size() - captured_count(node) - first_carried(node) -
         (scanned == node.attributes.end() ? 0 : std::get<int64_t>(scanned->second));
}

// The last carried value is not handed on to the next trip.
void drop_last_update(const NodeEdit& edit) {
  const size_t count = carried_count(edit.node);
  const size_t first = first_carried(edit.node);
  if (count < 2) return;
  edit_subgraphs(edit.node,
                 [&](Model& body) { body.outputs[first / 2 + count - 1].name = body.inputs[first + count - 1].name; });
}

// A scan output shares its buffer with the first carried value.
void scan_the_state(const NodeEdit& edit) {
  const size_t count = carried_count(edit.node);
  if (count == 0 || edit.node.outputs.size() == count) return;
  edit_subgraphs(edit.node,
                 [&](Model& body) { body.outputs.back().name = body.outputs[first_carried(edit.node) / 2].name; });
}

// What it decided, or captured, in the first run is kept.
FaultyRun keeping_inputs(const std::string& op, bool are_captured) {
  return [=](const ModelRun& run) {
    Tensors inputs = run.inputs;
    for (const Model::Node& node : run.model.nodes) {
      if (node.op_type != op || run.earlier.empty()) continue;
      const auto first =
          are_captured ? node.inputs.end() - static_cast<std::ptrdiff_t>(captured_count(node)) : node.inputs.begin();
      const auto end = are_captured ? node.inputs.end() : first + 1;
      for (size_t i = 0; i < inputs.size(); ++i) {
        const Tensor& old = run.earlier[0].inputs[i];
        if (old.type() == inputs[i].type() && std::count(first, end, run.model.inputs[i].name) > 0) inputs[i] = old;
      }
    }
    return run.run(run.model, inputs);
  };
}

Tensors prefer_defaults(const ModelRun& run) {
  Model model = run.model;
  for (Model::Node& call : model.nodes) {
    const Model::Function* function = find_function(model.functions, call);
    if (function == nullptr) continue;
    for (const auto& [name, value] : function->defaults) call.attributes.erase(name);
  }
  return model.functions.empty() ? run.right : run.run(model, run.inputs);
}

Tensors ignore_defaults(const ModelRun& run) {
  Model model = run.model;
  for (Model::Function& function : model.functions) function.defaults.clear();
  return model.functions.empty() ? run.right : run.run(model, run.inputs);
}

}  // namespace

void add_branch_faults(Faults& all) {
  const auto add = [&](const std::string& op, const std::string& kind, FaultyRun run) {
    all.push_back(
        {.kind = kind, .op = op, .run_model = std::move(run), .family = Family::branch, .needs_graph = op.empty()});
  };
  const auto add_reading = [&](const Strings& ops, const std::string& kind, FaultyReading change) {
    for (const std::string& op : ops) {
      add(op, kind, [=](const ModelRun& run) {
        Model model = run.model;
        misread(model, op, change, 0);
        return run.run(model, run.inputs);
      });
    }
  };
  const Strings every{"If", "Loop", "Scan"};
  add_reading({"If"}, "branches-swapped", swap_branches);
  add_reading({"If"}, "nested-branches-swapped", swap_nested_branches);
  add_reading({"If"}, "else-never-taken", always_take_then);
  add_reading(every, "outputs-swapped", swap_outputs);
  add_reading(every, "captured-confused", confuse_captured);
  add_reading({"If", "Loop"}, "nested-captured-confused", confuse_nested_captured);
  add_reading({"Loop"}, "one-trip-too-many", miscount_trips<1>);
  add_reading({"Loop"}, "one-trip-too-few", miscount_trips<-1>);
  add_reading({"Loop"}, "no-trip-makes-one", make_at_least_one_trip);
  add_reading({"Loop"}, "first-condition-ignored", ignore_first_condition);
  add_reading({"Loop"}, "later-conditions-ignored", ignore_later_conditions);
  add_reading({"Loop"}, "trips-count-from-one", count_from_one);
  add_reading({"Loop", "Scan"}, "carried-value-not-updated", drop_last_update);
  add_reading({"Loop", "Scan"}, "scan-output-shares-state", scan_the_state);
  add("If", "first-branch-kept", keeping_inputs("If", false));
  add("Loop", "first-trip-count-kept", keeping_inputs("Loop", false));
  for (const std::string& op : every) add(op, "first-captured-values-kept", keeping_inputs(op, true));
  add("", "function-default-overrides-call", prefer_defaults);
  add("", "function-default-ignored", ignore_defaults);
}

}  // namespace assay::audit
