#include "engine/session/tensor_store.h"

#include <algorithm>

#include "engine/backend/engine_ops.h"
#include "engine/session/memory_plan.h"

namespace assay {
namespace {

bool is_import(const Layer& layer) {
  const auto* transfer = layer.op.as<ops::Transfer>();
  return transfer != nullptr && transfer->strategy == ops::Transfer::Strategy::import;
}

// The tensors that have bytes of their own, in the order in which they are written.
struct Owners {
  std::vector<OutputSlot> slots;
  std::vector<Lifetime> lifetimes;
};

Owners find_owners(const Graph& graph, std::span<const LayerId> order, const TensorFactories& factories, bool reuse) {
  std::vector<size_t> step_of(graph.id_limit());
  for (size_t step = 0; step < order.size(); ++step) step_of[order[step]] = step;

  Owners owners;
  for (const LayerId id : order) {
    const Layer& layer = graph.layer(id);
    for (size_t i = 0; i < layer.output_count() && !is_import(layer); ++i) {
      const auto factory = factories.find({id, i});
      const std::set<InputSlot>& consumers = graph.consumers({id, i});
      if (factory == factories.end() || (consumers.empty() && layer.op.schema().output(i).is_optional)) continue;
      Lifetime lifetime{factory->second.get(), graph.type({id, i}).byte_size(), step_of[id], step_of[id], reuse};
      for (const InputSlot consumer : consumers) {
        lifetime.last_step = std::max(lifetime.last_step, step_of[consumer.layer]);
        // OpenCL leaves buffers over overlapping host memory undefined, so what is imported keeps its block.
        if (is_import(graph.layer(consumer.layer))) lifetime.may_share = false;
      }
      owners.slots.push_back({id, i});
      owners.lifetimes.push_back(lifetime);
    }
  }
  return owners;
}

// The best that the host can write to, else one that imports the host's memory.
std::shared_ptr<TensorFactory> factory_for_constants(const Backend& backend) {
  const std::vector<std::shared_ptr<TensorFactory>> factories = backend.factories();
  for (const auto& factory : factories) {
    if (factory->traits().mappable) return factory;
  }
  for (const auto& factory : factories) {
    if (can_import(*host_memory(), *factory)) return factory;
  }
  throw Unsupported(Why::device, text("{} has no memory into which constants can be put", backend.name()));
}

}  // namespace

TensorStore::TensorStore(const Graph& graph, std::span<const LayerId> order, const TensorFactories& factories,
                         const SessionOptions& options)
    : guard_(options.guard) {
  const Owners owners = find_owners(graph, order, factories, options.reuse_memory);
  const MemoryPlan plan = plan_memory(owners.lifetimes);
  std::vector<std::shared_ptr<Block>> blocks;
  for (const auto& [factory, size] : plan.blocks) {
    blocks.push_back(std::make_shared<Block>(*factory, size, guard_));
    intermediate_bytes_ += size;
  }
  for (size_t i = 0; i < owners.slots.size(); ++i) {
    regions_.try_emplace(owners.slots[i], blocks[plan.block_of[i]], graph.type(owners.slots[i]));
  }
  for (const LayerId id : order) {
    const Layer& layer = graph.layer(id);
    if (is_import(layer)) regions_.try_emplace({id, 0}, regions_.at(layer.source(0)).imported(*factories.at({id, 0})));
  }
}

const Region* TensorStore::find(OutputSlot slot) const {
  const auto found = regions_.find(slot);
  return found == regions_.end() ? nullptr : &found->second;
}

const Region& TensorStore::constant(const Graph& graph, OutputSlot slot, const Backend& backend) {
  const std::shared_ptr<TensorFactory> factory = factory_for_constants(backend);
  const std::pair<OutputSlot, const TensorFactory*> key{slot, factory.get()};
  if (const auto found = constants_.find(key); found != constants_.end()) return found->second;

  const Tensor& value = graph.tensor(slot).value.value();
  if (factory->traits().mappable) return constants_.emplace(key, place_constant(value, *factory)).first->second;
  const Region& imported =
      constants_.emplace(key, place_constant(value, *host_memory()).imported(*factory)).first->second;
  imported.buffer().refresh_from_host();
  return imported;
}

Region TensorStore::place_constant(const Tensor& value, TensorFactory& factory) {
  Region region(std::make_shared<Block>(factory, value.type().byte_size(), guard_), value.type());
  region.write(value, std::byte{});
  if (guard_) guarded_constants_.emplace_back(region, value);
  return region;
}

void TensorStore::begin_run(std::byte poison) const {
  for (const auto& [region, value] : guarded_constants_) region.write(value, poison);
}

}  // namespace assay
