#include "conformance/models/layer_series.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "conformance/case/case_folder.h"
#include "conformance/models/layer_walk.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"

namespace assay {
namespace {

// Finds most broken models before any work is done.
void validate(const Model& model, const Tensors& inputs) {
  try {
    Graph graph = import_model(model);
    infer_types(graph, inputs, reference::evaluate);
  } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): the walk validates the layers that it knows.
  }
}

// Null for a model of one layer.
std::shared_ptr<LayerWalk> start_walk(const std::filesystem::path& path, uint64_t seed, const InputChoices& choices) {
  const Case whole = load_case(path, seed, choices);
  PartialModel partial = parse_model_partly(whole.onnx);
  if (partial.model.nodes.size() < 2) return nullptr;
  Random random(seed);
  const Tensors inputs = whole.unreadable ? make_inputs(partial.model, choices, random) : whole.data[0].inputs;
  if (!whole.unreadable) validate(partial.model, inputs);
  return std::make_shared<LayerWalk>(path.string(), std::move(partial), inputs, seed);
}

template <class Action>
auto blaming(const std::filesystem::path& model, Action action) {
  try {
    return action();
  } catch (const InvalidGraph& error) {
    throw BadInput(text("{}: {}", model.string(), error.what()));
  }
}

}  // namespace

Series with_layers_first(Series whole, const std::filesystem::path& model, const Selection& selection,
                         const InputChoices& choices) {
  if (whole.count == 0) return whole;
  std::shared_ptr<LayerWalk> walk = blaming(model, [&] { return start_walk(model, selection.seed, choices); });
  if (!walk) return whole;

  std::vector<size_t> layers = walk->layers();
  std::erase_if(layers, [&](size_t index) {
    return !selection.ops.empty() && std::ranges::count(selection.ops, walk->model().nodes[index].op_type) == 0;
  });
  const int64_t count = whole.count + std::ssize(layers);
  auto next = [=, done = size_t{0}]() mutable -> Ticket {
    if (done == layers.size()) {
      walk.reset();
      return whole.next();
    }
    const auto layer = std::make_shared<Case>(blaming(model, [&] { return walk->case_of(layers[done++]); }));
    return {layer->id, [layer] { return std::make_unique<Judge>(std::move(*layer)); }, false};
  };
  return {next, count};
}

}  // namespace assay
