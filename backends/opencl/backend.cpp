#include "backends/opencl/backend.h"

#include "backends/opencl/opencl.h"
#include "backends/opencl/ops/planners.h"
#include "engine/base/version.h"

namespace assay::opencl {
namespace {

const Planners& planners() {
  static const Planners all = [] {
    Planners table;
    add_elementwise(table);
    add_indexing(table);
    add_lstm(table);
    add_movement(table);
    add_normalization(table);
    add_pools(table);
    add_products(table);
    add_quantization(table);
    add_resize(table);
    add_standardization(table);
    add_reductions(table);
    return table;
  }();
  return all;
}

Schedule schedule_of(const Node& node, const DeviceTraits& device) {
  if (!planners().has(node.op)) throw no_kernel(node);
  if (node.is_empty()) return {"empty"};
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs.has(i)) narrow(node.inputs.type(i).size());
  }
  for (const auto& output : node.outputs) {
    if (output) narrow(output->size());
  }

  Schedule schedule = planners()(node.op, node, device);
  for (const Launch& launch : schedule.launches) {
    if (launch.program.dtype == DType::f64 && !device.has_f64) {
      throw Unsupported(Why::dtype, text("{} cannot compute in f64", device.name));
    }
  }
  return schedule;
}

class OpenClBackend final : public Backend {
 public:
  explicit OpenClBackend(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  std::string name() const override { return "opencl"; }

  Description describe() const override {
    const DeviceTraits& traits = device_->traits();
    return {{"version", std::string(assay_version())}, {"device", traits.name}, {"driver", traits.driver}};
  }

  Plan plan(const Node& node) const override {
    try {
      const auto schedule = std::make_shared<const Schedule>(schedule_of(node, device_->traits()));
      return Recipe{schedule->implementation, [device = device_, schedule] { return device->compile(schedule); }};
    } catch (const Unsupported& refusal) {
      return Refusal{refusal.why(), refusal.what()};
    }
  }

  Layout preferred_layout() const override { return Layout::channels_last; }
  std::vector<std::shared_ptr<TensorFactory>> factories() const override { return {device_->memory()}; }
  void finish() override { device_->finish(); }

 private:
  std::shared_ptr<Device> device_;
};

}  // namespace

std::shared_ptr<Backend> backend_on(std::shared_ptr<Device> device) {
  return std::make_shared<OpenClBackend>(std::move(device));
}

std::shared_ptr<Backend> make_backend(const Options& options) { return backend_on(open_device(options.device)); }

}  // namespace assay::opencl
