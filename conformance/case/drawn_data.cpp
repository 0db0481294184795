#include "conformance/case/drawn_data.h"

#include <array>

#include "backends/reference/reference.h"
#include "conformance/case/branches.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/graph/order.h"
#include "engine/model/subgraphs.h"
#include "engine/ops/from_shape.h"

namespace assay {
namespace {

// For the open dimensions that are no batch, in turn until the model takes one. A pooling may need an image of 224.
constexpr std::array<int64_t, 8> common_extents{16, 32, 48, 64, 96, 128, 224, 256};
constexpr size_t most_tries = 96;
constexpr double most_input_elements = 1 << 24;

bool have_same_types(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(a, b, {}, &Tensor::type, &Tensor::type);
}

// Nothing if the reference cannot tell that the model takes these inputs. Whoever judges the case says why.
std::optional<Graph> typed_for(const Model& model, const Tensors& inputs) {
  try {
    Graph graph = import_model(model);
    infer_types(graph, inputs, reference::evaluate);
    return graph;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_integer_divisor(const Graph& graph, const Layer& layer, size_t input) {
  return layer.op.schema().input(input).role == Role::divisor && !is_float(graph.type(layer.source(input)).dtype);
}

// The inputs from whose values an integer divisor is computed.
std::set<std::string> find_divisors(const Graph& graph) {
  std::vector<bool> feeds_divisor(graph.id_limit());
  const std::vector<LayerId> order = topological_order(graph);
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Layer& layer = graph.layer(*id);
    for (size_t i = 0; i < layer.sources().size() && !ops::reads_only_type(layer.op); ++i) {
      if (layer.source(i) && (feeds_divisor[*id] || is_integer_divisor(graph, layer, i))) {
        feeds_divisor[layer.source(i).layer] = true;
      }
    }
  }
  std::set<std::string> names;
  for (const LayerId id : graph.inputs()) {
    if (feeds_divisor[id]) names.insert(graph.tensor({id, 0}).name);
  }
  return names;
}

// Those of the weights, commonest first. A channel or a hidden size that is left open is among them.
Ints likely_extents(const Model& model) {
  std::map<int64_t, int64_t> counts;
  for (const Model::Initializer& constant : model.initializers) {
    for (const int64_t extent : constant.value.shape()) ++counts[extent];
  }
  Ints extents;
  for (const auto& [extent, count] : counts) extents.push_back(extent);
  std::ranges::stable_sort(extents, std::greater(), [&](int64_t extent) { return counts.at(extent); });
  extents.resize(std::min<size_t>(extents.size(), 8));
  extents.insert(extents.end(), {1, 2, 3, 4, 8});
  extents.insert(extents.end(), common_extents.begin(), common_extents.end());
  return extents;
}

// Looks for extents that a model takes.
class ExtentSearch {
 public:
  ExtentSearch(const Model& model, const InputChoices& choices, const RunsOn& runs_on)
      : model_(model), choices_(choices), runs_on_(runs_on), open_(open_dimensions(model, choices)) {}

  // If none is found, the plainest ones, so that the error is about those.
  Extents find() {
    if (open_.empty()) return {};
    for (const int64_t extent : common_extents) {
      if (try_extents(uniform(1, extent))) return best_;
    }
    // One at a time, keeping a change that lets more layers pass.
    for (int64_t before = -1; before < best_progress_;) {
      before = best_progress_;
      for (const int64_t extent : likely_extents(model_)) {
        for (const OpenDimension& dimension : open_) {
          Extents changed = best_;
          changed[dimension.name] = dimension.bounds.nearest(extent);
          if (try_extents(changed)) return best_;
        }
      }
    }
    return uniform(1, common_extents[0]);
  }

  // In the order in which they are tried. Many image models take only multiples of 32, and some only a batch of 1.
  std::vector<Extents> larger_than(const Extents& first) const {
    std::vector<Extents> all;
    const auto add = [&](int64_t batch, int64_t factor, int64_t more, bool is_only_last) {
      Extents& extents = all.emplace_back(first);
      for (const OpenDimension& dimension : open_) {
        int64_t& extent = extents[dimension.name];
        const bool grows = !is_only_last || &dimension == &open_.back();
        extent = dimension.is_batch ? extent * batch : grows ? extent * factor + more : extent;
      }
    };
    for (const bool is_only_last : {false, true}) {
      for (const int64_t batch : {2, 1}) {
        add(batch, 1, 4, is_only_last);
        add(batch, 2, 0, is_only_last);
      }
    }
    add(2, 1, 0, false);
    return all;
  }

 private:
  static constexpr int64_t accepted = INT64_MAX;

  Extents uniform(int64_t batch, int64_t other) const {
    Extents extents;
    for (const OpenDimension& dimension : open_)
      extents[dimension.name] = dimension.bounds.nearest(dimension.is_batch ? batch : other);
    return extents;
  }

  bool try_extents(const Extents& extents) {
    if (tried_.size() >= most_tries || !tried_.insert(extents).second) return false;
    if (tried_.size() > 1 && is_too_large(extents)) return false;
    Random random(0);
    const int64_t progress = progress_on(make_inputs(model_, choices_, random, {extents}));
    if (progress > best_progress_) std::tie(best_, best_progress_) = std::pair(extents, progress);
    return progress == accepted;
  }

  bool is_too_large(const Extents& extents) const {
    return std::ranges::any_of(model_.inputs, [&](const Model::Value& input) {
      double elements = 1;
      for (size_t axis = 0; input.type.dimensions && axis < input.type.dimensions->size(); ++axis) {
        const auto open = extents.find(dimension_name(input, axis));
        elements *= static_cast<double>(open != extents.end() ? open->second
                                                              : (*input.type.dimensions)[axis].extent.value_or(1));
      }
      return elements > most_input_elements;
    });
  }

  // How many layers take the inputs.
  int64_t progress_on(const Tensors& inputs) const {
    PartialModel taken{model_};
    inline_taken_branches(taken, inputs);
    Graph graph;
    try {
      graph = import_model(taken.model);
      infer_types(graph, inputs, reference::evaluate);
      return accepted;
    } catch (const Unsupported&) {
      return !runs_on_ || runs_on_(inputs) ? accepted : 0;
    } catch (const Error&) {
      return std::ranges::count_if(graph.layers(), [&](LayerId id) {
        return graph.layer(id).output_count() > 0 && graph.tensor({id, 0}).type.has_value();
      });
    }
  }

  const Model& model_;
  const InputChoices& choices_;
  const RunsOn& runs_on_;
  std::vector<OpenDimension> open_;
  std::set<Extents> tried_;
  Extents best_;
  int64_t best_progress_ = -1;
};

}  // namespace

std::vector<DataSet> draw_data(const Model& model, const InputChoices& choices, uint64_t seed, const RunsOn& runs_on) {
  ExtentSearch search(model, choices, runs_on);
  InputGuesses guesses{search.find()};
  Random random(seed);
  Tensors first = make_inputs(model, choices, random, guesses);
  std::optional<Graph> typed = typed_for(model, first);
  if (!typed && std::ranges::any_of(model.nodes, has_subgraphs)) {
    // These values may have chosen a branch that the extents do not fit. Those of the search did not.
    Random searched(0);
    first = make_inputs(model, choices, searched, guesses);
    typed = typed_for(model, first);
  }
  if (typed) guesses.divisors = find_divisors(*typed);
  if (!guesses.divisors.empty()) first = make_inputs(model, choices, random, guesses);

  for (const Extents& extents : search.larger_than(guesses.extents)) {
    if (!typed || extents.empty()) break;
    Random trial = random;
    Tensors second = make_inputs(model, choices, trial, {extents, guesses.divisors});
    if (have_same_types(first, second)) continue;
    // A runtime may rely on every shape that the model declares.
    const std::optional<Graph> larger = typed_for(model, second);
    if (larger && !find_stale_shape(model, *larger)) return {{std::move(first)}, {std::move(second)}};
  }
  Tensors second = make_inputs(model, choices, random, guesses);
  if (first == second || (typed && !typed_for(model, second))) return {{std::move(first)}};
  return {{std::move(first)}, {std::move(second)}};
}

std::optional<DataSet> draw_data_at(const Model& model, const InputChoices& choices, const Extents& extents,
                                    uint64_t seed) {
  Random random(seed);
  Tensors inputs = make_inputs(model, choices, random, {extents});
  const std::optional<Graph> typed = typed_for(model, inputs);
  if (!typed || find_stale_shape(model, *typed)) return std::nullopt;
  const std::set<std::string> divisors = find_divisors(*typed);
  return DataSet{divisors.empty() ? std::move(inputs) : make_inputs(model, choices, random, {extents, divisors})};
}

}  // namespace assay
