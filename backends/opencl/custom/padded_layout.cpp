#include "backends/opencl/custom/padded_layout.h"

#include <numeric>

#include "backends/opencl/device/scratch.h"

namespace assay::opencl {
namespace {

// Between a compact tensor and its padded copy, one innermost row at a time.
void copy_rows(Device& device, const PaddedPort& tensor, Buffer& compact, Buffer& padded, bool into_padded) {
  const PaddedLayout& layout = tensor.layout;
  const Shape extents = permuted(layout.extents, layout.order);
  const Ints pitches = permuted(layout.pitches(), layout.order);
  const size_t row_size = extents[3] * tensor.element_size;
  for (int64_t row = 0; row < extents[0] * extents[1] * extents[2]; ++row) {
    const int64_t start = layout.offset() + row / extents[2] / extents[1] * pitches[0] +
                          row / extents[2] % extents[1] * pitches[1] + row % extents[2] * pitches[2];
    into_padded ? device.copy(compact, row * row_size, padded, start * tensor.element_size, row_size)
                : device.copy(padded, start * tensor.element_size, compact, row * row_size, row_size);
  }
}

}  // namespace

PaddedLayout PaddedLayout::compact(Shape shape, custom::TensorFormat format) {
  shape.resize(4, 1);
  return {.extents = std::move(shape), .order = custom::order_of(format, 4).value()};
}

Shape PaddedLayout::padded_extents() const {
  Shape padded = extents;
  for (size_t axis = 0; axis < padded.size(); ++axis) padded[axis] += lower[axis] + upper[axis];
  return padded;
}

Ints PaddedLayout::pitches() const {
  return permuted(row_major_strides(permuted(padded_extents(), order)), inverse(order));
}

int64_t PaddedLayout::offset() const {
  const Ints steps = pitches();
  return std::inner_product(lower.begin(), lower.end(), steps.begin(), int64_t{0});
}

Kernel on_padded_copies(Kernel kernel, std::shared_ptr<Device> device, const std::vector<PaddedPort>& ports,
                        std::string name) {
  std::vector<std::pair<PaddedPort, Scratch>> copies;
  copies.reserve(ports.size());
  for (const PaddedPort& tensor : ports) {
    const size_t size = element_count(tensor.layout.padded_extents()) * tensor.element_size;
    copies.emplace_back(tensor, Scratch(*device->memory(), size, true));
  }
  return [kernel = std::move(kernel), device = std::move(device), copies,
          name = std::move(name)](const Buffers& given) mutable {
    const auto compact = [&](custom::TensorPort port) -> Buffer& {
      return *(port.is_output ? given.outputs : given.inputs)[port.index];
    };
    std::vector<Buffer*> inputs(given.inputs.begin(), given.inputs.end());
    std::vector<Buffer*> outputs(given.outputs.begin(), given.outputs.end());
    // An output is copied in too, so that what the kernel leaves unwritten stays as it was.
    for (auto& [tensor, copy] : copies) {
      copy.poison();
      copy_rows(*device, tensor, compact(tensor.port), copy.buffer(), true);
      (tensor.port.is_output ? outputs : inputs)[tensor.port.index] = &copy.buffer();
    }
    kernel({inputs, outputs});
    for (const auto& [tensor, copy] : copies) {
      copy.check(name, text("its padded {}", tensor.port));
      if (tensor.port.is_output) copy_rows(*device, tensor, compact(tensor.port), copy.buffer(), false);
    }
  };
}

}  // namespace assay::opencl
