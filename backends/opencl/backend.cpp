#include "backends/opencl/backend.h"

#include "backends/opencl/custom/host.h"
#include "backends/opencl/ops/planners.h"
#include "engine/base/version.h"
#include "engine/ops/pool.h"

namespace assay::opencl {
namespace {

const Planners& planners() {
  static const Planners all = [] {
    Planners table;
    add_elementwise(table);
    add_indexing(table);
    add_lstm(table);
    add_movement(table);
    add_batch_normalization(table);
    add_pools(table);
    add_products(table);
    add_quantization(table);
    add_resize(table);
    add_normalization(table);
    add_reductions(table);
    return table;
  }();
  return all;
}

Schedule schedule_of(const Node& node, const DeviceTraits& device) {
  if (!planners().has(node.op)) throw no_kernel(node);
  if (node.is_empty()) return {"empty"};
  if (ops::has_empty_window(node.op, node.inputs)) {
    throw Unsupported(Why::shape, "the kernels pool no window without elements");
  }
  const auto require_fits = [&](const TensorType& type) {
    narrow(type.size());
    require_buffer_fits(type.byte_size(), device);
  };
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs.has(i)) require_fits(node.inputs.type(i));
  }
  for (const auto& output : node.outputs) {
    if (output) require_fits(*output);
  }

  Schedule schedule = planners()(node.op, node, device);
  for (const size_t bytes : schedule.scratch_sizes) require_buffer_fits(bytes, device);
  for (Launch& launch : schedule.launches) {
    launch.group_size = device.fitted_group(launch.group_size);
    if (launch.program.dtype == DType::f64 && !device.has_f64) {
      throw Unsupported(Why::dtype, text("{} cannot compute in f64", device.name));
    }
  }
  return schedule;
}

void require_small(const Node& node, int64_t most) {
  int64_t elements = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) elements += node.inputs.has(i) ? node.inputs.type(i).size() : 0;
  for (const auto& output : node.outputs) elements += output ? output->size() : 0;
  if (elements <= most) return;
  throw Unsupported(Why::shape, text("too large to simulate: over {} elements, which elements= can raise", most));
}

class OpenClBackend final : public Backend, public Host {
 public:
  OpenClBackend(std::shared_ptr<Device> device, const Options& options)
      : Host(device, options), device_(std::move(device)), most_simulated_(options.most_simulated_elements) {}

  std::string name() const override { return "opencl"; }
  bool is_simulator() const override { return device_->traits().is_simulator; }

  Description describe() const override {
    const DeviceTraits& traits = device_->traits();
    return {{"version", std::string(assay_version())}, {"device", traits.name}, {"driver", traits.driver}};
  }

  Plan plan(const Node& node) const override {
    try {
      if (is_simulator()) require_small(node, most_simulated_);
      if (node.op.is<ops::Custom>()) return custom_recipe(node);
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
  int64_t most_simulated_;
};

}  // namespace

std::shared_ptr<Backend> backend_on(std::shared_ptr<Device> device, const Options& options) {
  return std::make_shared<OpenClBackend>(std::move(device), options);
}

std::shared_ptr<Backend> make_backend(const Options& options) {
  return backend_on(open_device(options.device), options);
}

}  // namespace assay::opencl
