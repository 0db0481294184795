#include "conformance/audit/host_backend.h"

#include "backends/reference/reference.h"
#include "conformance/audit/launch.h"
#include "engine/base/version.h"

namespace assay::audit {
namespace {

Tensors read_inputs(const Node& node, const Buffers& buffers) {
  Tensors inputs(node.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (node.inputs.is_constant(i)) {
      inputs[i] = node.inputs.value(i);
    } else if (buffers.inputs[i] != nullptr) {
      inputs[i] = Tensor(node.inputs.type(i));
      buffers.inputs[i]->read(0, inputs[i].mutable_bytes());
    }
  }
  return inputs;
}

class HostBackend final : public Backend {
 public:
  HostBackend(std::string name, HostKernel kernel) : name_(std::move(name)), kernel_(std::move(kernel)) {}

  std::string name() const override { return name_; }
  Description describe() const override { return {{"version", std::string(assay_version())}}; }

  Plan plan(const Node& node) const override {
    Plan plan = reference_->plan(node);
    if (auto* recipe = std::get_if<Recipe>(&plan)) {
      recipe->build = [this, node]() -> Kernel { return [this, node](const Buffers& buffers) { run(node, buffers); }; };
    }
    return plan;
  }

 private:
  void run(const Node& node, const Buffers& buffers) const {
    const Tensors outputs = kernel_(node, read_inputs(node, buffers), buffers);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.has_output(i)) buffers.outputs[i]->write(0, fitted(outputs.at(i), node.output(i)).bytes());
    }
  }

  std::string name_;
  HostKernel kernel_;
  std::shared_ptr<Backend> reference_ = reference::make_backend();
};

}  // namespace

std::shared_ptr<Backend> make_host_backend(std::string name, HostKernel kernel) {
  return std::make_shared<HostBackend>(std::move(name), std::move(kernel));
}

}  // namespace assay::audit
