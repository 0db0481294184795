#include "engine/passes/edges.h"

#include <algorithm>
#include <array>

#include "engine/backend/engine_ops.h"
#include "engine/graph/builder.h"
#include "engine/ops/boundary.h"
#include "engine/passes/rewrite.h"

namespace assay {
namespace {

using Factory = std::shared_ptr<TensorFactory>;
using Factories = std::vector<Factory>;

// How a consumer gets a tensor, dearest first.
enum class Way : size_t { none, copy, import, direct };
struct Route {
  Way way = Way::none;
  Factory target;
};

class EdgeConnector {
 public:
  EdgeConnector(Graph& graph, const Backends& backends, bool allow_import)
      : graph_(graph), allow_import_(allow_import) {
    for (const auto& backend : backends) {
      for (const Factory& factory : by_backend_.emplace_back(backend->factories())) {
        if (factory->traits().mappable) mappable_.push_back(factory);
      }
    }
    mappable_.push_back(host_memory());
  }

  TensorFactories run() && {
    for (const LayerId id : graph_.layers()) {
      const Layer& layer = graph_.layer(id);
      if (const auto* transfer = layer.op.as<ops::Transfer>()) {
        chosen_[{id, 0}] = transfer->to;
      } else if (!layer.op.is<ops::Constant>()) {
        for (size_t i = 0; i < layer.output_count(); ++i) connect({id, i});
      }
    }
    return std::move(chosen_);
  }

 private:
  // The engine's own layers work on any memory that the host can map.
  const Factories& factories_of(LayerId id) const {
    const std::optional<size_t> backend = graph_.layer(id).backend;
    return backend ? by_backend_.at(*backend) : mappable_;
  }

  Route route(const Factory& from, LayerId consumer) const {
    if (const auto* transfer = graph_.layer(consumer).op.as<ops::Transfer>()) {
      return {transfer->from == from ? Way::direct : Way::none, from};
    }
    Route best;
    for (const Factory& to : factories_of(consumer)) {
      const Way way = way_between(*from, *to);
      if (way > best.way) best = {way, to};
    }
    return best;
  }

  Way way_between(const TensorFactory& from, const TensorFactory& to) const {
    if (&from == &to) return Way::direct;
    if (allow_import_ && can_import(from, to)) return Way::import;
    return from.traits().mappable && to.traits().mappable ? Way::copy : Way::none;
  }

  // Consumers that cannot be reached, that copy and that import, compared in that order.
  std::array<size_t, 3> cost(OutputSlot slot, const Factory& factory) const {
    std::array<size_t, 3> counts{};
    for (const InputSlot consumer : graph_.consumers(slot)) {
      const Way way = route(factory, consumer.layer).way;
      if (way != Way::direct) ++counts[static_cast<size_t>(way)];
    }
    return counts;
  }

  void connect(OutputSlot slot) {
    const Factories& offered = factories_of(slot.layer);
    const Factory& from = *std::min_element(offered.begin(), offered.end(), [&](const Factory& a, const Factory& b) {
      return cost(slot, a) < cost(slot, b);
    });
    chosen_[slot] = from;

    std::map<Factory, OutputSlot> transfers;
    for (const InputSlot consumer : std::set(graph_.consumers(slot))) {
      const Route found = route(from, consumer.layer);
      if (found.way == Way::direct) continue;
      if (found.way == Way::none) {
        throw Unsupported(Why::device, text("{} writes to {} memory, which {} can neither import nor copy",
                                            graph_.layer(slot.layer).label(), from->traits().name,
                                            graph_.layer(consumer.layer).label()));
      }
      OutputSlot& transfer = transfers[found.target];
      if (!transfer) transfer = add_transfer(slot, found, graph_.layer(consumer.layer));
      reconnect(graph_, consumer, transfer);
    }
  }

  OutputSlot add_transfer(OutputSlot slot, const Route& found, const Layer& consumer) {
    using Strategy = ops::Transfer::Strategy;
    const ops::Transfer op{found.way == Way::import ? Strategy::import : Strategy::copy, chosen_[slot], found.target};
    const Layer& served = consumer.op.is<ops::Output>() ? graph_.layer(slot.layer) : consumer;
    const OutputSlot transfer = GraphBuilder(graph_, served).add(op, {slot});
    graph_.layer(transfer.layer).backend.reset();
    chosen_[transfer] = found.target;
    return transfer;
  }

  Graph& graph_;
  bool allow_import_;
  std::vector<Factories> by_backend_;
  Factories mappable_;
  TensorFactories chosen_;
};

}  // namespace

bool can_import(const TensorFactory& from, const TensorFactory& to) {
  return (from.traits().exports & to.traits().imports) != 0;
}

TensorFactories connect_edges(Graph& graph, const Backends& backends, bool allow_import) {
  return EdgeConnector(graph, backends, allow_import).run();
}

}  // namespace assay
