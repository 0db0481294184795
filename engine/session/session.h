#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/backend/backend.h"
#include "engine/graph/inference.h"
#include "engine/session/options.h"
#include "engine/session/profile.h"

namespace assay {

// Runs a graph on some backends. It compiles for the inputs that it is given, and again only when their types change,
// or a value that decides a shape. Inputs and outputs are in the graph's order.
// InvalidGraph refuses the graph or the inputs, and Unsupported gives the backends' reasons; the session stays usable.
class Session {
 public:
  static constexpr std::byte default_poison{0xFF};  // NaN in every float type.

  Session(Graph graph, Backends backends, Evaluator evaluate, const SessionOptions& options = {});
  Session(Session&&) noexcept;
  ~Session();

  // run() and profile() call this themselves.
  void compile(std::span<const Tensor> inputs);
  // With SessionOptions::guard, it lays `poison` and may throw MemoryFault.
  std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison = default_poison);
  // Runs once, and times every primitive.
  Profile profile(std::span<const Tensor> inputs);

  // For benchmarks, after run(): the kernels again, with nothing written or read, and one wait at the end.
  // An input keeps its values only if it is also an output, since its memory is otherwise shared.
  void rerun(int64_t times);

  // The rest tells of the last compilation.

  // After the passes, and without the values of its constants.
  const Graph& compiled_graph() const;
  // What Layer::backend counts in.
  Strings backend_names() const;
  // Of the backends' kernels, each once, in the order in which they first run.
  Strings implementations() const;
  // The memory of all tensors but constants, guard bytes aside.
  size_t intermediate_bytes() const;

 private:
  struct Compiled;
  const Compiled& compiled() const;

  Graph source_;
  Backends backends_;
  Evaluator evaluate_;
  SessionOptions options_;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace assay
