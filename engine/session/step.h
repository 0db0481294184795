#pragma once

#include <optional>
#include <vector>

#include "engine/session/profile.h"
#include "engine/session/tensor_store.h"

namespace assay {

// One layer, ready to run: a backend's kernel, or work that the engine does itself. It keeps no hold on the graph.
class Step {
 public:
  // Plans and builds the kernel. `backend` is null for the engine's own layers.
  Step(const Graph& graph, const Layer& layer, Backend* backend, TensorStore& store);

  Backend* backend() const { return backend_; }
  const Primitive& primitive() const { return primitive_; }

  // Other backends must have finished. The kernel may still be running afterwards.
  void run(std::byte poison) const;

 private:
  // The rules on values that are not known before the run.
  struct ValueCheck {
    std::vector<size_t> read_inputs;
    std::vector<std::optional<Operand>> operands;
  };

  void build_kernel(const Graph& graph, const Layer& layer, TensorStore& store);
  void prepare_check(const Graph& graph, const Layer& layer);
  void check_values() const;
  void run_on_host(std::byte poison) const;
  void run_guarded(std::byte poison) const;
  [[noreturn]] void report(const Region::Damage& damage, std::string_view side, size_t index,
                           const Region& region) const;

  Operator op_;
  Backend* backend_;
  bool guarded_ = false;
  Primitive primitive_;
  Kernel kernel_;
  ValueCheck check_;
  std::vector<const Region*> inputs_;
  std::vector<const Region*> outputs_;
  std::vector<Buffer*> input_buffers_;
  std::vector<Buffer*> output_buffers_;
};

}  // namespace assay
