#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/backend/memory.h"
#include "engine/op/node.h"
#include "engine/tensor/permutation.h"

namespace assay {

// One per input and output of the node, dense and row-major, from one of the backend's factories. Null for an input
// that is absent, decides a shape or is in Recipe::copied_inputs, and for an output that the node does not ask for.
struct Buffers {
  std::span<Buffer* const> inputs;
  std::span<Buffer* const> outputs;
};

// Writes every element of every output, and nothing else. It may return before the device has finished.
using Kernel = std::function<void(const Buffers&)>;

struct Recipe {
  std::string implementation;  // Shown in profiles and results.
  // Compiles and allocates. The node is alive while it runs; the kernel must copy what it needs of it.
  std::function<Kernel()> build;
  // Constant inputs of which the kernel keeps a copy of its own, so that the engine can let go of them.
  std::vector<size_t> copied_inputs;
};

struct Refusal {
  Why why;
  std::string reason;
};

template <class... Args>
Refusal refuse(Why why, Format<Args...> format, const Args&... args) {
  return {why, text<Args...>(format, args...)};
}

using Plan = std::variant<Recipe, Refusal>;

// What a report needs to tell one set-up from another: "version", and where they apply "device", "driver" and "isa".
using Description = std::map<std::string, std::string>;

// Runs single layers. The engine turns some backends into a Runtime.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual Description describe() const = 0;

  // The only answer to "is it supported?". It builds nothing and allocates no device memory.
  // A recipe that fails later is a failure, never a refusal.
  virtual Plan plan(const Node& node) const = 0;

  virtual Layout preferred_layout() const { return Layout::channels_first; }
  // Best first.
  virtual std::vector<std::shared_ptr<TensorFactory>> factories() const { return {host_memory()}; }
  // Waits for the kernels that have been started.
  virtual void finish() {}
  // Whether its device is simulated, and so far slower than any real one.
  virtual bool is_simulator() const { return false; }
};

using Backends = std::vector<std::shared_ptr<Backend>>;

}  // namespace assay
