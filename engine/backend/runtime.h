#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backend/backend.h"

namespace assay {

// A model that a runtime has accepted. Destroying it releases it; it must not outlive its runtime.
class PreparedModel {
 public:
  virtual ~PreparedModel() = default;

  // Inputs and outputs are in the model's order; initializers are not inputs. A runtime that can see its buffers
  // fills the outputs with `poison` first, and throws MemoryFault if a kernel strays or changes an input.
  // InvalidGraph refuses the values given. Any other exception is a failure.
  virtual std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison) = 0;

  // The kernels that it runs, if the runtime tells.
  virtual std::vector<std::string> implementations() const { return {}; }
};

struct RuntimeInfo {
  std::string name;
  Description description;
  // Operators outside ONNX's own domain that it takes as they are, such as "ai.assay.Stack". The rest are expanded.
  std::vector<std::string> native_ops;
};

// Runs whole models. This is what the harness tests, whether it is our engine or anyone else's.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual RuntimeInfo info() const = 0;

  // `sample_inputs` agree with those of every later run in all that decides a shape.
  // Unsupported and InvalidGraph refuse the model. Any other exception is a failure.
  virtual std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model,
                                                 std::span<const Tensor> sample_inputs) = 0;
};

}  // namespace assay
