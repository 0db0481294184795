#include "backends/onednn/program/recipe.h"

#include <algorithm>

#include "backends/onednn/cpu.h"
#include "backends/onednn/program/hoist.h"

namespace assay::onednn {
namespace {

using Use = StagedListing::Use;
using Addresses = std::vector<std::byte*>;  // Of each storage.

// A kernel runs to its end on the calling thread, so all that one thread runs can share these.
thread_local std::shared_ptr<Buffer> thread_temporaries;
thread_local std::shared_ptr<Buffer> thread_scratchpad;

std::byte* grown_to(size_t bytes, std::shared_ptr<Buffer>& buffer) {
  if (!buffer || buffer->size() < bytes) buffer = host_memory()->allocate(bytes);
  return buffer->host_address();
}

// A primitive with its arguments.
class Call {
 public:
  explicit Call(const Step& step) : primitive_(step.primitive.get()) {
    for (const Argument& argument : step.reads) bind(argument);
    for (const Argument& argument : step.writes) bind(argument);
    const Desc scratchpad = step.primitive.scratchpad_desc();
    scratchpad_bytes_ = scratchpad.get_size();
    if (scratchpad_bytes_ == 0) return;
    scratchpad_ = dnnl::memory(scratchpad, cpu_engine(), DNNL_MEMORY_NONE);
    arguments_.push_back({DNNL_ARG_SCRATCHPAD, scratchpad_.get()});
  }

  bool is_small() const { return bytes_ < least_bytes_for_threads; }

  // Through the C interface, which builds no map of arguments for each call.
  void run(const dnnl::stream& stream, const Addresses& addresses, const Counters& counters) const {
    for (const Binding& binding : bindings_) {
      std::byte* address = addresses[binding.storage] + binding.offset;
      for (size_t i = 0; i < counters.size(); ++i) address += counters[i] * binding.advance[i];
      binding.memory.set_data_handle(address);
    }
    if (scratchpad_bytes_ > 0) scratchpad_.set_data_handle(grown_to(scratchpad_bytes_, thread_scratchpad));
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive_.get(), stream.get(), static_cast<int>(arguments_.size()), arguments_.data()),
        "could not execute a primitive");
  }

 private:
  struct Binding {
    dnnl::memory memory;
    size_t storage;
    int64_t offset;
    Counters advance;
  };

  void bind(const Argument& argument) {
    const Memory& place = argument.memory;
    bindings_.push_back({{place.desc, cpu_engine(), DNNL_MEMORY_NONE}, place.storage, place.offset, place.advance});
    arguments_.push_back({argument.role, bindings_.back().memory.get()});
    bytes_ += place.desc.get_size();
  }

  dnnl::primitive primitive_;
  std::vector<Binding> bindings_;
  dnnl::memory scratchpad_;
  size_t scratchpad_bytes_ = 0;
  size_t bytes_ = 0;
  std::vector<dnnl_exec_arg_t> arguments_;
};

class Executable {
 public:
  explicit Executable(const StagedListing& listing) : addresses_(listing.storages.size()) {
    set_up(listing);
    for (size_t id = 0; id < listing.storages.size(); ++id) place_for_runs(id, listing.storages[id], listing.uses[id]);
    for (const Block& block : listing.run) blocks_.push_back({block.loop, {block.steps.begin(), block.steps.end()}});
  }

  void run(const Buffers& buffers) {
    std::byte* const scratch = grown_to(scratch_bytes_, thread_temporaries);
    for (const auto& [id, offset] : scratch_offsets_) addresses_[id] = scratch + offset;
    for (const auto& [id, port] : inputs_) addresses_[id] = buffers.inputs[port]->host_address();
    for (const auto& [id, port] : outputs_) addresses_[id] = buffers.outputs[port]->host_address();

    for (const CallBlock& block : blocks_) {
      // A scatter may make a call for each of a million elements.
      const bool is_small = block.loop && std::ranges::all_of(block.calls, &Call::is_small);
      const ThreadLimit limit(is_small ? std::optional(1) : std::nullopt);
      const auto pass = [&](const Counters& counters) {
        for (const Call& call : block.calls) call.run(stream_, addresses_, counters);
      };
      if (block.loop) {
        block.loop->schedule(block.loop->control ? integers_at(*block.loop->control) : Ints{}, pass);
      } else {
        pass({});
      }
    }
    stream_.wait();
  }

 private:
  struct CallBlock {
    std::optional<Loop> loop;
    std::vector<Call> calls;
  };
  using Places = std::vector<std::pair<size_t, size_t>>;

  // Computes every storage that is not variable, and keeps those that runs will read.
  void set_up(const StagedListing& listing) {
    std::vector<std::shared_ptr<Buffer>> passing;
    for (size_t id = 0; id < listing.storages.size(); ++id) {
      const Storage& storage = listing.storages[id];
      if (listing.uses[id] == Use::variable) continue;
      if (storage.kind == Storage::Kind::input && storage.value) {
        addresses_[id] = const_cast<std::byte*>(storage.value->bytes().data());  // No step writes to an input.
      } else if (storage.kind == Storage::Kind::temporary || storage.kind == Storage::Kind::literal) {
        auto& owner = listing.uses[id] == Use::constant ? constants_ : passing;
        Buffer& buffer = *owner.emplace_back(host_memory()->allocate(storage.bytes));
        if (storage.value) buffer.write(0, storage.value->bytes());
        addresses_[id] = buffer.host_address();
      }
    }
    for (const Step& step : listing.setup) Call(step).run(stream_, addresses_, {});
    stream_.wait();
  }

  void place_for_runs(size_t id, const Storage& storage, Use use) {
    if (use == Use::setup_only) return;
    if (storage.kind == Storage::Kind::input) {
      inputs_.emplace_back(id, storage.port);
    } else if (storage.kind == Storage::Kind::output) {
      outputs_.emplace_back(id, storage.port);
    } else if (use == Use::variable) {
      scratch_offsets_.emplace_back(id, scratch_bytes_);
      scratch_bytes_ += ceil_div(storage.bytes, buffer_alignment) * buffer_alignment;
    }
  }

  Ints integers_at(const View& whole_input) const {
    const TensorType type{whole_input.dtype, whole_input.shape};
    return Tensor(type, {addresses_[whole_input.storage], type.byte_size()}).integers();
  }

  dnnl::stream stream_{cpu_engine()};
  std::vector<CallBlock> blocks_;
  std::vector<std::shared_ptr<Buffer>> constants_;
  Addresses addresses_;
  Places inputs_;
  Places outputs_;
  Places scratch_offsets_;
  size_t scratch_bytes_ = 0;
};

// Such as "convolution:brgconv:avx512_core". Reorders are named only by a layer that runs nothing else.
std::string implementation_of(const std::vector<Block>& blocks) {
  std::vector<std::string> computing;
  std::vector<std::string> moving;
  for (const Block& block : blocks) {
    for (const Step& step : block.steps) {
      const dnnl::primitive::kind kind = step.primitive.get_kind();
      std::string name = text("{}:{}", dnnl_prim_kind2str(dnnl::convert_to_c(kind)), step.primitive.impl_info_str());
      auto& names = kind == dnnl::primitive::kind::reorder ? moving : computing;
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(std::move(name));
    }
  }
  return blocks.empty() ? "nothing" : join(computing.empty() ? moving : computing, "+");
}

std::vector<size_t> copied_inputs(const StagedListing& listing) {
  std::vector<size_t> ports;
  for (size_t id = 0; id < listing.storages.size(); ++id) {
    const Storage& storage = listing.storages[id];
    if (storage.kind == Storage::Kind::input && storage.value && listing.uses[id] == Use::setup_only) {
      ports.push_back(storage.port);
    }
  }
  std::sort(ports.begin(), ports.end());
  return ports;
}

template <class Work>
auto on_device(std::optional<int> threads, Work work) {
  const ThreadLimit limit(threads);
  try {
    return work();
  } catch (const dnnl::error& error) {
    throw DeviceError(text("oneDNN {} ({})", error.what(), status_name(error)));
  }
}

}  // namespace

Recipe make_recipe(Listing listing, std::optional<int> threads) {
  const auto staged = std::make_shared<const StagedListing>(hoist_constant_steps(std::move(listing)));
  const auto build = [staged, threads]() -> Kernel {
    const auto executable = on_device(threads, [&] { return std::make_shared<Executable>(*staged); });
    return [executable, threads](const Buffers& buffers) { on_device(threads, [&] { executable->run(buffers); }); };
  };
  return {implementation_of(staged->run), build, copied_inputs(*staged)};
}

}  // namespace assay::onednn
