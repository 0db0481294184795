#include "conformance/sources/models/model_series.h"

#include <algorithm>
#include <deque>

#include "conformance/case/branches.h"
#include "conformance/case/case_folder.h"
#include "conformance/case/drawn_data.h"
#include "conformance/case/validation.h"
#include "conformance/oracle/memory_need.h"
#include "conformance/oracle/open_rules.h"
#include "conformance/sources/extents.h"
#include "conformance/sources/models/layer_walk.h"
#include "conformance/sources/models/variations.h"
#include "engine/base/limits.h"
#include "engine/graph/import.h"
#include "engine/model/subgraphs.h"
#include "engine/ops/catalog.h"
#include "engine/ops/pool.h"

namespace assay {
namespace {

// Finds most broken models before any work is done. Returns whether the layers mean the same alone: only the rest of
// a model tells that a pooling keeps an empty last window.
bool validate(const Case& whole) {
  try {
    const Graph graph = typed_graph(whole);
    require_enough_memory(graph, whole.data.size());
    return std::ranges::none_of(
        graph.layers(), [&](LayerId id) { return ops::has_empty_window(graph.layer(id).op, graph.operands(id)); });
  } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): the walk validates the layers that it knows.
  } catch (const InvalidGraph& error) {
    if (find_excusing_rule(error) == nullptr) throw;
  }
  return true;
}

// Null for a model of one layer, and for one that can be judged only whole.
// `untaken` gets the number of nodes in the branches that the walk leaves out.
std::shared_ptr<LayerWalk> start_walk(const std::filesystem::path& path, const Case& whole, const Selection& selection,
                                      const InputChoices& choices, const BackendProbe& probe, int64_t& untaken) {
  PartialModel partial = whole.model.outline();
  Random random(selection.seed);
  const bool has_inputs = !whole.unreadable && !whole.is_encoded;
  const bool is_one_layer = partial.model.nodes.size() < 2 && std::ranges::none_of(partial.model.nodes, has_subgraphs);
  if (is_one_layer || (has_inputs && !unknown_opset(partial.model) && !validate(whole))) return nullptr;
  const Tensors inputs = has_inputs ? whole.data[0].inputs : make_inputs(partial.model, choices, random);
  const size_t nodes = partial.model.nodes.size();
  untaken = inline_taken_branches(partial, inputs);
  if (nodes < 2 && untaken == 0) return nullptr;
  return std::make_shared<LayerWalk>(path.string(), std::move(partial), inputs, !has_inputs || whole.has_guessed_inputs,
                                     selection.seed, selection.ops, probe);
}

// Whether a float output is so near 0 throughout that a function's own error would cover it.
bool has_faint_output(const Graph& typed, const Tensors& inputs) {
  constexpr double faint = 1e-3;
  return std::ranges::any_of(values_of(expect(typed, inputs, {.with_budgets = false})), [](const Tensor& output) {
    return is_float(output.dtype()) && output.size() > 0 &&
           std::ranges::none_of(output.reals(), [](double value) { return std::abs(value) > faint; });
  });
}

Tensors scaled(Tensors inputs, double factor) {
  for (Tensor& input : inputs) {
    for (int64_t i = 0; factor != 1 && is_float(input.dtype()) && i < input.size(); ++i)
      input.set_real(i, factor * input.real(i));
  }
  return inputs;
}

// A detector finds nothing in standard normal noise, and its zeros prove nothing. Stronger noise makes it respond.
double find_input_scale(const Case& whole) {
  try {
    const Graph typed = typed_graph(whole);
    require_enough_memory(typed, whole.data.size());
    if (std::ranges::none_of(whole.data[0].inputs, is_float, &Tensor::dtype)) return 1;
    for (const double factor : {1, 4, 16, 64}) {
      if (!has_faint_output(typed, scaled(whole.data[0].inputs, factor))) return factor;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever judges the case says why.
  }
  return 1;
}

std::string describe_guesses(const Case& whole, const InputChoices& choices) {
  if (!whole.has_guessed_inputs || open_dimensions(*whole.model, choices).empty()) return {};
  Strings sets;
  for (const DataSet& set : whole.data) sets.push_back(describe_extents(*whole.model, set.inputs));
  sets.erase(std::unique(sets.begin(), sets.end()), sets.end());
  return join(sets, ", and then ");
}

// A further case of the whole model, with two data sets at drawn extents. It has those of `first` if no others fit.
Case draw_further_case(Case first, const InputChoices& choices, uint64_t seed, int64_t index) {
  constexpr int most_attempts = 90;
  const Model& model = *first.model;
  Strings symbols;
  std::string batch;
  Strings bounds;
  for (const OpenDimension& dimension : open_dimensions(model, choices)) {
    symbols.push_back(dimension.name);
    if (dimension.is_batch && batch.empty()) batch = dimension.name;
    const auto [low, high, step] = dimension.bounds;
    if (high < INT32_MAX) bounds.push_back(text("{}={}:{}:{}", dimension.name, std::max<int64_t>(low, 1), high, step));
  }
  const ExtentDrawer drawer(symbols, batch, bounds);
  std::vector<DataSet> data;
  Draw::run(mix(seed, index), [&](Draw& draw) {
    for (int attempt = 0; attempt < most_attempts && data.size() < 2; ++attempt) {
      const uint64_t values_seed = mix(mix(seed, index), attempt);
      if (auto set = draw_data_at(model, choices, drawer.draw(draw, index, attempt), values_seed))
        data.push_back(std::move(*set));
    }
  });
  first.data = data.empty() ? draw_data(model, choices, mix(seed, index)) : std::move(data);
  first.has_guessed_inputs = true;
  return first;
}

// Calls `action`, and names the model's file in an error.
auto blaming_file(const std::filesystem::path& path, const Case& whole, const auto& action) {
  try {
    return action();
  } catch (const InvalidGraph& error) {
    throw invalid_file(path, whole, error);
  } catch (const PastLimit& error) {
    throw BadInput(text("{}: {}", path.string(), error.what()));
  }
}

// The layers and groups of a model, and then the groups' variations, so that a bug is first met where the model has it.
class ModelParts {
 public:
  ModelParts(std::filesystem::path path, std::shared_ptr<const Case> whole, std::shared_ptr<LayerWalk> walk,
             const Selection& selection)
      : path_(std::move(path)),
        whole_(std::move(whole)),
        walk_(std::move(walk)),
        seed_(selection.seed),
        variations_each_(selection.cases.value_or(0)) {
    if (!walk_) return;
    if (variations_each_ > 0) to_vary_ = walk_->distinct_groups();
    // A model that is too small to have groups is its own.
    if (variations_each_ > 0 && to_vary_.empty() && !whole_->is_encoded) {
      Case group = *whole_;
      group.id = path_.string();
      vary(group);
    }
    left_ = walk_->case_count() + std::ssize(variations_) + std::ssize(to_vary_) * variations_each_;
  }

  int64_t left() const { return left_; }

  PendingCase next() {
    if (left_-- <= std::ssize(variations_)) {
      PendingCase variation = std::move(variations_.front());
      variations_.pop_front();
      return variation;
    }
    const auto part = std::make_shared<Case>(blaming_file(path_, *whole_, [&] { return walk_->next(); }));
    if (to_vary_.erase(part->id) > 0) vary(*part);
    const auto open = [part] {
      return std::make_unique<ExpectedCase>(std::move(*part), ExpectedCase::OpenRules::tolerate);
    };
    return {part->id, open, false, path_.string()};
  }

 private:
  void vary(const Case& group) {
    std::ranges::move(variations_of(group, path_.string(), seed_, variations_each_), std::back_inserter(variations_));
  }

  std::filesystem::path path_;
  std::shared_ptr<const Case> whole_;
  std::shared_ptr<LayerWalk> walk_;
  uint64_t seed_;
  int64_t variations_each_;
  std::set<std::string> to_vary_;
  std::deque<PendingCase> variations_;
  int64_t left_ = 0;
};

}  // namespace

ModelSeries model_series(const std::filesystem::path& path, const Selection& selection, const InputChoices& choices,
                         const BackendProbe& probe) {
  const auto whole = std::make_shared<Case>(load_case(path, selection.seed, choices));
  if (!is_selected(*whole, selection)) return {};
  if (whole->has_guessed_inputs && probe) {
    whole->data = draw_data(*whole->model, choices, selection.seed,
                            [&](const Tensors& inputs) { return probe(whole->model, inputs).has_value(); });
  }
  const bool are_values_open = whole->has_guessed_inputs && choices.files.empty() && choices.ranges.empty();
  const double scale = are_values_open && whole->model->nodes.size() > 1 ? find_input_scale(*whole) : 1;
  for (DataSet& set : whole->data) set.inputs = scaled(set.inputs, scale);
  int64_t untaken = 0;
  auto parts = std::make_shared<ModelParts>(
      path, whole,
      blaming_file(path, *whole, [&] { return start_walk(path, *whole, selection, choices, probe, untaken); }),
      selection);
  const int64_t whole_cases = whole->unreadable || whole->is_encoded ? 1 : selection.cases.value_or(1);
  const int64_t count = parts->left() + whole_cases;

  auto next = [=, parts = std::move(parts), seed = selection.seed, done = int64_t{0}]() mutable -> PendingCase {
    if (parts && parts->left() > 0) return parts->next();
    parts.reset();
    const int64_t index = done++;
    const std::string id = index == 0 ? whole->id : text("{}@{}", whole->id, index);
    const auto open = [=] {
      Case drawn = index == 0 ? *whole : draw_further_case(*whole, choices, seed, index);
      drawn.id = id;
      for (DataSet& set : drawn.data) set.inputs = scaled(set.inputs, index == 0 ? 1 : scale);
      return blaming_file(path, *whole, [&] { return expected_case_for(std::move(drawn)); });
    };
    return {id, open, true, path.string()};
  };
  return {{std::move(next), count}, whole_cases, describe_guesses(*whole, choices), untaken};
}

}  // namespace assay
