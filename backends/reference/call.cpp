#include "backends/reference/call.h"

#include <algorithm>

namespace assay::reference {

Call::Call(const Node& evaluated, std::vector<Tensor> input_values)
    : node(evaluated), inputs(evaluated.inputs), values(std::move(input_values)) {
  for (const std::optional<TensorType>& type : node.outputs) outputs.push_back(type ? Tensor(*type) : Tensor());
}

void Call::copy(size_t output, int64_t to, size_t input, int64_t from, int64_t count) {
  const size_t width = size_of(values[input].dtype());
  std::copy_n(values[input].bytes().data() + from * width, count * width,
              outputs[output].mutable_bytes().data() + to * width);
}

std::span<const Integer> Call::read(size_t input) {
  if (!inputs.has(input)) return {};
  std::vector<Integer>& integers = integers_[input];
  integers.resize(values[input].size());
  for (int64_t i = 0; i < std::ssize(integers); ++i) {
    integers[i] = Integer::at(values[input], i);
    if (!is_certain(input, i)) integers[i] = Integer::between(integers[i].value, bounds(input, i));
  }
  return integers;
}

void Call::write(size_t output, std::vector<Integer> integers) {
  if (!node.has_output(output)) return;
  for (int64_t i = 0; i < std::ssize(integers); ++i)
    outputs[output].set_integer(i, static_cast<int64_t>(integers[i].value));
}

}  // namespace assay::reference
