#include "conformance/generate/suites/graph_growth.h"

#include <algorithm>

#include "conformance/generate/suites/op_mix.h"
#include "conformance/generate/suites/value_watch.h"
#include "engine/ops/catalog.h"
#include "engine/ops/transpose.h"
#include "engine/session/engine_runtime.h"

namespace assay {
namespace {

constexpr size_t most_nodes = 40;
constexpr int attempts_per_layer = 12;

class Growth {
 public:
  Growth(Draft& draft, Draw& draw, DType dtype)
      : draft_(draft), draw_(draw), dtype_(dtype), watch_(draft), transposes_(draw.one_of({0, 15, 15, 50})) {}

  void grow(const Generator& subject, std::optional<size_t> nodes) {
    const size_t wanted = nodes ? *nodes : draw_.one_of<size_t>({2, 3, 4, 5, 6, 8, 10, 14, 20, 28, most_nodes});
    // Starting with the subject lets it choose its own shapes.
    grow_to(draw_.percent(35) ? 0 : draw_.index(std::min(wanted, most_nodes - 6)));
    for (int attempt = 0; !try_layer(subject, attempt < attempts_per_layer ? pick_data(subject) : OutputSlot{});)
      ++attempt;
    grow_to(wanted);
    while (node_count() < 2) try_next_layer();
    expose_outputs();
  }

 private:
  size_t node_count() const { return watch_.node_count(); }

  void grow_to(size_t wanted) {
    for (int failures = 0; node_count() < wanted && failures < attempts_per_layer;) {
      failures = try_next_layer() ? 0 : failures + 1;
    }
  }

  // Mostly the newest tensor, which makes chains; else an older one, which makes fan-out; or a new input.
  OutputSlot pick_data(const Generator& generator) {
    LayerBuilder::Slots fitting = tensors_;
    std::erase_if(fitting, [&](OutputSlot slot) { return !generator.dtypes.contains(draft_.graph.type(slot).dtype); });
    if (fitting.empty() || draw_.percent(4)) return {};
    return draw_.percent(68) ? fitting.back() : draw_.one_of(fitting);
  }

  bool try_next_layer() {
    if (!tensors_.empty() && draw_.percent(patterns_)) {
      const auto likely = likely_consumers(operator_key(draft_.graph.layer(tensors_.back().layer).op));
      if (!likely.empty()) {
        return try_layer(*find_generator(likely[draw_.index(likely.size())]), tensors_.back(), false);
      }
    }
    const auto everyday = everyday_operators();
    const Generator& generator = is_everyday_ ? *find_generator(everyday[draw_.index(everyday.size())])
                                              : *graph_fillers()[draw_.index(graph_fillers().size())];
    return try_layer(generator, pick_data(generator));
  }

  OutputSlot maybe_transposed(OutputSlot slot) {
    const size_t rank = slot ? draft_.graph.type(slot).rank() : 0;
    if (rank < 2 || !draw_.percent(transposes_)) return slot;
    const Layout to = draw_.one_of({Layout::channels_first, Layout::channels_last});
    const Layout from = to == Layout::channels_first ? Layout::channels_last : Layout::channels_first;
    return draft_.builder.add(
        ops::Transpose{draw_.percent(50) ? draw_.permutation(rank) : layout_change(from, to, rank)}, {slot});
  }

  DType fresh_dtype(const Generator& generator) {
    return generator.dtypes.contains(dtype_) ? dtype_ : draw_.one_of((generator.dtypes & dtypes::all).members());
  }

  bool try_layer(const Generator& generator, OutputSlot data, bool may_transpose = true) {
    const DType dtype = data ? draft_.graph.type(data).dtype : fresh_dtype(generator);
    if (!generator.dtypes.contains(dtype)) return false;

    const auto first = static_cast<LayerId>(draft_.graph.id_limit());
    const LayerBuilder::Surroundings surroundings{may_transpose ? maybe_transposed(data) : data, tensors_};
    LayerBuilder layer_builder(draft_, draw_, dtype, draw_.percent(25) ? SizeClass::vector : SizeClass::tiny,
                               &surroundings);
    generator.add_layer(layer_builder);
    LayerBuilder::Slots results = layer_builder.results();
    if (may_transpose) results[0] = maybe_transposed(results[0]);

    if (!watch_.admit(first, most_nodes)) {
      draft_.erase_from(first);
      return false;
    }
    results_.insert(results_.end(), results.begin(), results.end());
    if (layer_builder.has_varying_shape) return true;
    // The first result goes last, where chains continue.
    for (auto result = results.rbegin(); result != results.rend(); ++result) {
      const TensorType& type = draft_.graph.type(*result);
      if (is_float(type.dtype) && type.size() > 0) tensors_.push_back(*result);
    }
    return true;
  }

  void expose_outputs() {
    LayerBuilder::Slots exposed;
    for (const OutputSlot result : results_) {
      if (draft_.graph.consumers(result).empty() || draw_.percent(10)) exposed.push_back(result);
    }
    if (draw_.percent(8)) exposed.push_back(draw_.one_of(exposed));
    for (const int64_t i : draw_.permutation(exposed.size())) draft_.expose(exposed[i]);
  }

  Draft& draft_;
  Draw& draw_;
  DType dtype_;
  ValueWatch watch_;
  int64_t transposes_;  // The chance, in percent, of one before and after each layer.
  // A runtime refuses a whole graph for one operator that it lacks, so most graphs add only everyday ones.
  bool is_everyday_ = !draw_.percent(6);
  int64_t patterns_ = draw_.one_of({40, 70, 95});  // The chance that a layer is one that optimisers look for next.
  LayerBuilder::Slots results_;
  LayerBuilder::Slots tensors_;  // The results that further layers may read.
};

}  // namespace

void grow_graph(Draft& draft, Draw& draw, const Generator& subject, DType dtype, std::optional<size_t> nodes) {
  Growth(draft, draw, dtype).grow(subject, nodes);
  draft.metadata.emplace(placement_seed_key, std::to_string(draw.seed()));
}

}  // namespace assay
