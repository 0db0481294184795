#include "engine/session/session.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/backend/expansion_name.h"
#include "engine/passes/constants.h"
#include "engine/session/pipeline.h"
#include "engine/session/program.h"

namespace assay {
namespace {

// What a compilation assumes of each input: its type, and its value if that decides a shape.
using Binding = std::vector<Operand>;

Binding binding_of(const Graph& typed) {
  Binding binding;
  for (const LayerId id : typed.inputs()) binding.push_back({typed.type({id, 0}), typed.tensor({id, 0}).value});
  return binding;
}

bool fits(const Binding& binding, std::span<const Tensor> inputs) {
  return std::equal(binding.begin(), binding.end(), inputs.begin(), inputs.end(),
                    [](const Operand& bound, const Tensor& given) {
                      return bound.value ? *bound.value == given : bound.type == given.type();
                    });
}

bool admits_other_bindings(const Graph& graph, const Binding& binding) {
  const std::vector<LayerId> inputs = graph.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (binding[i].value || !graph.tensor({inputs[i], 0}).declared.fixed()) return true;
  }
  return false;
}

// Whether a layer that has an expansion still runs, but no longer as itself.
bool has_expanded_layer(const Graph& source, const Graph& compiled) {
  std::map<LayerId, bool> is_kept;
  for (const LayerId id : compiled.layers()) {
    const Layer& part = compiled.layer(id);
    if (!part.backend || !source.contains(part.origin) || !source.layer(part.origin).op.has_expansion()) continue;
    is_kept[part.origin] |= part.op.type() == source.layer(part.origin).op.type();
  }
  return std::ranges::any_of(is_kept, [](const auto& entry) { return !entry.second; });
}

}  // namespace

struct Session::Compiled {
  Binding binding;
  Graph graph;
  Program program;
};

Session::Session(Graph graph, Backends backends, Evaluator evaluate, const SessionOptions& options)
    : source_(std::move(graph)), backends_(std::move(backends)), evaluate_(std::move(evaluate)), options_(options) {
  if (backends_.empty()) throw BadInput("a session needs a backend");
  // Whatever has rewritten this graph before, its layers are the user's now.
  for (const LayerId id : source_.layers()) source_.layer(id).origin = id;
}

Session::Session(Session&&) noexcept = default;
Session::~Session() = default;

void Session::compile(std::span<const Tensor> inputs) {
  if (compiled_ && fits(compiled_->binding, inputs)) return;
  Graph graph = source_;
  infer_types(graph, inputs, evaluate_);
  Binding binding = binding_of(graph);
  const TensorFactories factories = run_passes(graph, backends_, evaluate_, options_);

  compiled_.reset();  // So that two programs never hold memory at once.
  Program program(graph, backends_, factories, options_);
  release_constants(graph);
  if (!admits_other_bindings(source_, binding)) release_constants(source_);
  compiled_ = std::make_unique<Compiled>(Compiled{std::move(binding), std::move(graph), std::move(program)});
}

std::vector<Tensor> Session::run(std::span<const Tensor> inputs, std::byte poison) {
  compile(inputs);
  return compiled_->program.run(inputs, poison);
}

Profile Session::profile(std::span<const Tensor> inputs) {
  compile(inputs);
  return group_by_layer(source_, compiled_->program.time(inputs, default_poison));
}

void Session::rerun(int64_t times) {
  if (!compiled_) throw std::logic_error("the session has not run");
  compiled_->program.run_steps(times, default_poison);
}

const Session::Compiled& Session::compiled() const {
  if (!compiled_) throw std::logic_error("the session has not been compiled");
  return *compiled_;
}

const Graph& Session::compiled_graph() const { return compiled().graph; }
size_t Session::intermediate_bytes() const { return compiled().program.intermediate_bytes(); }

Strings Session::backend_names() const {
  Strings names;
  for (const auto& backend : backends_) names.push_back(backend->name());
  return names;
}

Strings Session::implementations() const {
  Strings names;
  std::set<std::string_view> seen;
  for (const Step& step : compiled().program.steps()) {
    const std::string& name = step.primitive().implementation;
    if (step.backend() != nullptr && seen.insert(name).second) names.push_back(name);
  }
  if (has_expanded_layer(source_, compiled().graph) && !seen.contains(expansion_name))
    names.emplace_back(expansion_name);
  return names;
}

}  // namespace assay
