#include "backends/reference/reference.h"

#include "backends/reference/exact.h"
#include "backends/reference/expansion.h"
#include "backends/reference/kernels/arithmetic.h"
#include "engine/base/version.h"

namespace assay::reference {
namespace {

const ArithmeticKernels<double>& double_kernels() {
  static const ArithmeticKernels<double> kernels = list_arithmetic_kernels<double>();
  return kernels;
}

class Doubles final : public Numbers<double> {
 public:
  explicit Doubles(Call& call) : call_(call), reals_(call.values.size()) {}

  std::span<const double> read(size_t input) override {
    if (!call_.inputs.has(input)) return {};
    if (reals_[input].empty()) reals_[input] = call_.values[input].reals();
    return reals_[input];
  }

  void write(size_t output, std::vector<double> values) override {
    if (call_.node.has_output(output)) call_.outputs[output] = Tensor::of_reals(call_.node.output(output), values);
  }

 private:
  Call& call_;
  std::vector<std::vector<double>> reals_;
};

std::vector<Tensor> known_values(const Operands& inputs) {
  std::vector<Tensor> values(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs.is_constant(i)) values[i] = inputs.value(i);
  }
  return values;
}

void run(const Node& node, const Buffers& buffers) {
  std::vector<Tensor> values = known_values(node.inputs);
  for (size_t i = 0; i < values.size(); ++i) {
    if (buffers.inputs[i] == nullptr) continue;
    values[i] = Tensor(node.inputs.type(i));
    buffers.inputs[i]->read(0, values[i].mutable_bytes());
  }
  const std::vector<Tensor> outputs = compute(node, std::move(values));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.has_output(i)) buffers.outputs[i]->write(0, outputs[i].bytes());
  }
}

class ReferenceBackend final : public Backend {
 public:
  std::string name() const override { return "reference"; }
  Description describe() const override { return {{"version", std::string(assay_version())}}; }

  Plan plan(const Node& node) const override {
    const bool has_kernel = is_exact(node) || double_kernels().has(node.op);
    if (!has_kernel && !node.op.has_expansion()) return refuse(Why::op, "no kernel for {}", node.op.name());
    // The kernel keeps the node, and the node its constants.
    Recipe recipe{has_kernel ? "loops" : "expansion",
                  [node] { return [node](const Buffers& buffers) { run(node, buffers); }; }};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs.is_constant(i)) recipe.copied_inputs.push_back(i);
    }
    return recipe;
  }
};

}  // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<ReferenceBackend>(); }

std::vector<Tensor> compute(const Node& node, std::vector<Tensor> values) {
  Call call(node, std::move(values));
  // An empty output may still have huge extents to loop over.
  if (node.is_empty()) return std::move(call.outputs);
  if (is_exact(node)) {
    run_exact(call);
  } else if (!double_kernels().has(node.op)) {
    return compute_expansion(node, call.values, compute);
  } else {
    Doubles doubles(call);
    double_kernels()(node.op, call, doubles);
  }
  return std::move(call.outputs);
}

std::vector<Tensor> evaluate(const Node& node) { return compute(node, known_values(node.inputs)); }

}  // namespace assay::reference
