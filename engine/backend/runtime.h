#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/backend/backend.h"
#include "engine/base/error.h"

namespace assay {

// A refusal that comes from `run`, for runtimes whose interface allows one there: ONNX's Python backends may skip a
// test at that point, and the engine compiles anew for other shapes. Any other Unsupported from `run` is a failure,
// since the runtime had accepted the model.
class DeclinedAtRun : public Unsupported {
 public:
  using Unsupported::Unsupported;
};

// There is no result, and the cause is Assay's and not the runtime's: one of its limits, or an error in its adapter.
class HarnessError : public Error {
 public:
  explicit HarnessError(const std::string& message, std::optional<std::vector<TensorType>> output_types = std::nullopt)
      : Error(message), output_types_(std::move(output_types)) {}

  // Set when the run gave outputs that are too large for Assay to hold. Their types can still be judged. A shape here
  // need not be addressable, so do not count its elements.
  const std::optional<std::vector<TensorType>>& output_types() const { return output_types_; }

 private:
  std::optional<std::vector<TensorType>> output_types_;
};

// A model that a runtime has accepted. Destroying it releases it; it must not outlive its runtime.
class PreparedModel {
 public:
  virtual ~PreparedModel() = default;

  // Inputs and outputs are in the model's order; initializers are not inputs. A runtime that can see its buffers
  // fills the outputs with `poison` first, and throws MemoryFault if a kernel strays or changes an input.
  // InvalidGraph refuses the values given. Any other exception but DeclinedAtRun and HarnessError is a failure.
  virtual std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison) = 0;

  // The same, for values that a Tensor cannot hold, such as strings or sequences. Every input and output is a
  // serialized TensorProto, SequenceProto, OptionalProto or MapProto, whichever the model declares for it. Prepare
  // such a model with no sample inputs. See RuntimeInfo::takes_encoded_values.
  virtual std::vector<std::string> run_encoded(std::span<const std::string> /*inputs*/) {
    throw DeclinedAtRun(Why::dtype, "this worker takes only dense tensors of the types in the worker protocol");
  }

  // The kernels that it runs, if the runtime tells.
  virtual std::vector<std::string> implementations() const { return {}; }
};

struct RuntimeInfo {
  std::string name;
  Description description;
  // Operators outside ONNX's own domain that it takes as they are, such as "ai.assay.Stack". The rest are expanded.
  std::vector<std::string> native_ops;
  // False if it cannot reach its output buffers. An output that equals the poison is then a value like any other.
  bool poisons_outputs = true;
  // Whether its models have run_encoded().
  bool takes_encoded_values = false;
  // Whether a prepared model runs at every shape that the model's declared types allow. If not, Assay prepares it anew
  // for each shape.
  bool takes_any_shape = false;
  // Its device is simulated, so even a right kernel may outlast the timeout. That is then no failure.
  bool is_simulator = false;
  // Whether its tensors may be of low-bit types. If not, those go through run_encoded(), or the model is not sent.
  bool takes_low_bit_tensors = false;
  // What can be turned off without changing a right result, such as an optimiser's passes, threads or memory reuse.
  // Where several would cure a failure, Assay names the one that is listed first.
  std::vector<std::string> switches;
  // Those of the switches whose parts give up accuracy on purpose. All that one of them cures is one finding.
  std::vector<std::string> lossy_switches;
};

// Runs whole models. This is what the harness tests, whether it is our engine or anyone else's.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual RuntimeInfo info() const = 0;

  // Unless it takes_any_shape, `sample_inputs` agree with those of every later run in all that decides a shape.
  // Unsupported and InvalidGraph refuse the model. Any other exception is a failure.
  virtual std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model,
                                                 std::span<const Tensor> sample_inputs) = 0;

  // The same, with these of its RuntimeInfo::switches turned off for this model.
  virtual std::unique_ptr<PreparedModel> prepare_without(const std::vector<std::string>& /*switches*/,
                                                         std::string_view onnx_model,
                                                         std::span<const Tensor> sample_inputs) {
    return prepare(onnx_model, sample_inputs);
  }
};

}  // namespace assay
