#include "backends/opencl/custom/host.h"

#include <algorithm>

#include "backends/opencl/custom/config/layer_file.h"
#include "backends/opencl/custom/kernel_text.h"
#include "backends/opencl/custom/launches.h"
#include "backends/opencl/custom/parameters.h"
#include "backends/opencl/device/scratch.h"

namespace assay::opencl {
namespace {

std::string embedded_text(const std::string& file) {
  return std::string(embedded_source(file).substr(line_mark(file).size()));
}

custom::Layers example_layers() {
  custom::Layers layers = custom::parse_layer_file(embedded_text("examples.xml"), "examples.xml").layers;
  for (custom::Layer& layer : layers) {
    for (custom::Stage& stage : layer.stages) {
      for (custom::Source& source : stage.sources) source.text = embedded_text(source.path.string());
    }
  }
  return layers;
}

std::vector<Permutation> logical_orders(const Operands& inputs) {
  std::vector<Permutation> orders(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) orders[i] = identity_permutation(inputs.has(i) ? inputs.rank(i) : 0);
  return orders;
}

// Runs a kernel once for each batch item. OpenCL cannot pass part of a buffer at any offset, so each item is copied
// to a buffer of its own.
class ItemByItem {
 public:
  ItemByItem(Kernel kernel, std::shared_ptr<Device> device, int64_t items, std::string name)
      : kernel_(std::move(kernel)), device_(std::move(device)), items_(items), name_(std::move(name)) {}

  void split(custom::TensorPort port, size_t item_size, bool is_guarded) {
    parts_.emplace_back(port, Scratch(*device_->memory(), item_size, is_guarded));
    is_guarded_ = is_guarded;
  }

  void operator()(const Buffers& whole) {
    std::vector<Buffer*> inputs(whole.inputs.begin(), whole.inputs.end());
    std::vector<Buffer*> outputs(whole.outputs.begin(), whole.outputs.end());
    for (auto& [port, part] : parts_) {
      (port.is_output ? outputs : inputs)[port.index] = &part.buffer();
      part.poison();
    }
    for (int64_t item = 0; item < items_; ++item) {
      for (const auto& [port, part] : parts_) {
        // An output is copied in for its poison's sake, which shows what the kernel leaves unwritten.
        if (port.is_output && !is_guarded_) continue;
        const size_t size = part.buffer().size();
        device_->copy(*(port.is_output ? whole.outputs : whole.inputs)[port.index], item * size, part.buffer(), 0,
                      size);
      }
      kernel_({inputs, outputs});
      for (const auto& [port, part] : parts_) {
        const size_t size = part.buffer().size();
        part.check(name_, text("its batch item of {}", port));
        if (port.is_output) device_->copy(part.buffer(), 0, *whole.outputs[port.index], item * size, size);
      }
    }
  }

 private:
  Kernel kernel_;
  std::shared_ptr<Device> device_;
  int64_t items_;
  std::string name_;
  bool is_guarded_ = false;
  std::vector<std::pair<custom::TensorPort, Scratch>> parts_;
};

// The size of one batch item of each tensor that is split.
std::map<custom::TensorPort, size_t> item_sizes(const Site& site) {
  std::map<custom::TensorPort, size_t> sizes;
  for (const auto& [port, format] : site.layer.formats()) {
    const bool is_split = port.is_output ? site.node.has_output(port.index) : bool{site.is_split[port.index]};
    if (site.items > 1 && is_split) sizes[port] = site.type(port, site.layer.line).byte_size();
  }
  return sizes;
}

std::vector<PaddedPort> padded_ports(const Site& site) {
  std::vector<PaddedPort> ports;
  for (const auto& [port, format] : site.layer.formats()) {
    const PaddedLayout layout = site.layout(port);
    if (layout.is_padded()) ports.push_back({port, layout, size_of(site.type(port, site.layer.line).dtype)});
  }
  return ports;
}

Kernel on_zeroed_outputs(Kernel kernel) {
  return [kernel = std::move(kernel)](const Buffers& buffers) {
    for (Buffer* output : buffers.outputs) {
      if (output != nullptr) output->write(0, std::vector<std::byte>(output->size()));
    }
    kernel(buffers);
  };
}

}  // namespace

Host::Host(std::shared_ptr<Device> device, const Options& options)
    : host_device_(std::move(device)),
      layers_(options.layers),
      falls_back_(options.fall_back),
      zeroes_outputs_(options.zero_outputs),
      guards_(options.guard),
      varies_(options.vary) {
  for (const custom::Layer& layer : layers_) custom::validate(layer);
  for (custom::Layer& example : example_layers()) {
    if (!Host::serves(example.name)) layers_.push_back(std::move(example));
  }
}

Strings Host::custom_types() const {
  Strings types;
  for (const custom::Layer& layer : layers_) {
    if (std::count(types.begin(), types.end(), layer.name) == 0) types.push_back(layer.name);
  }
  return types;
}

bool Host::serves(std::string_view type) const {
  return std::any_of(layers_.begin(), layers_.end(), [&](const custom::Layer& layer) { return layer.serves(type); });
}

bool Host::overrides(const Node& node) const {
  return std::any_of(layers_.begin(), layers_.end(), [&](const custom::Layer& layer) {
    return layer.serves(node.op.name()) &&
           !(falls_back_ && why_not_applicable(layer, node.op.as<ops::Custom>()->parameters));
  });
}

std::vector<size_t> Host::candidates(const Node& node, std::span<const Permutation> held) const {
  std::vector<size_t> found;
  Strings reasons;
  for (size_t i = 0; i < layers_.size(); ++i) {
    if (!layers_[i].serves(node.op.name())) continue;
    if (const auto reason = why_not_applicable(layers_[i], node.op.as<ops::Custom>()->parameters)) {
      reasons.push_back(*reason);
    } else {
      found.push_back(i);
    }
  }
  if (found.empty() && reasons.empty())
    throw Unsupported(Why::op, text("no layers= file has a kernel for {}", node.op.name()));
  if (found.empty()) throw Unsupported(Why::attribute, join(reasons, "; "));
  std::stable_partition(found.begin(), found.end(), [&](size_t i) { return fits(layers_[i], held); });
  return found;
}

custom::Layer Host::declared(size_t variant, const Node& node) const {
  read_sources(layers_.at(variant));
  return as_declared(layers_[variant], node, *host_device_);
}

CustomFormats Host::formats_for(const Node& node, std::span<const Permutation> held) const {
  const size_t variant = candidates(node, held).front();
  const custom::Layer layer = declared(variant, node);
  CustomFormats formats = Site(layer, node, held).formats;
  formats.variant = variant;
  return formats;
}

Recipe Host::custom_recipe(const Node& node) const {
  const std::optional<CustomFormats>& formats = node.op.as<ops::Custom>()->formats;
  if (formats) return recipe_of(formats->variant, node, formats->inputs);

  // Until layout inference has chosen, any of the bindings may be the one.
  const std::vector<Permutation> held = logical_orders(node.inputs);
  std::optional<Unsupported> first_refusal;
  for (const size_t variant : candidates(node, held)) {
    try {
      return {recipe_of(variant, node, held).implementation,
              []() -> Kernel { throw std::logic_error("a custom layer is built before layout inference"); }};
    } catch (const Unsupported& refusal) {
      if (!first_refusal) first_refusal = refusal;
    }
  }
  throw Unsupported(first_refusal.value());
}

Recipe Host::recipe_of(size_t variant, const Node& node, std::span<const Permutation> held) const {
  const custom::Layer layer = declared(variant, node);
  const Site site(layer, node, held, varies_);
  const auto schedule = std::make_shared<Schedule>(schedule_at(site, *host_device_));
  schedule->guards_scratch = guards_;
  const auto build = [schedule, device = host_device_, items = site.items, sizes = item_sizes(site),
                      padded = padded_ports(site), is_zeroed = zeroes_outputs_, name = node.label] {
    Kernel kernel = device->compile(schedule);
    if (!padded.empty()) kernel = on_padded_copies(std::move(kernel), device, padded, name);
    if (is_zeroed) kernel = on_zeroed_outputs(std::move(kernel));
    if (items == 1) return kernel;
    ItemByItem each(std::move(kernel), device, items, name);
    for (const auto& [port, size] : sizes) each.split(port, size, schedule->guards_scratch);
    return Kernel(std::move(each));
  };
  return {schedule->implementation, build};
}

}  // namespace assay::opencl
