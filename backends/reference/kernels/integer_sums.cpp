#include "backends/reference/kernels/integer_sums.h"

#include "backends/reference/kernels/conv.h"
#include "backends/reference/kernels/matmul.h"

namespace assay::reference {
namespace {

// The inputs and the output of the plain Conv or MatMul.
template <class T>
class Widened final : public Numbers<T> {
 public:
  std::array<std::vector<T>, 3> inputs;
  std::vector<T> sums;

  std::span<const T> read(size_t input) override { return inputs.at(input); }
  void write(size_t /*output*/, std::vector<T> values) override { sums = std::move(values); }
};

// The plain node, under the conventions of the quantized one.
class PlainCall final : public Call {
 public:
  PlainCall(const Node& plain, Call& quantized) : Call(plain, {}), quantized_(quantized) {}
  bool takes_alternative(Convention convention) override { return quantized_.takes_alternative(convention); }

 private:
  Call& quantized_;
};

template <class T>
std::vector<T> elements_of(Call& call, size_t input) {
  if constexpr (is_real<T>) {
    return call.inputs.has(input) ? call.values[input].reals() : std::vector<T>();
  } else {
    const std::span<const Integer> integers = call.read(input);
    return {integers.begin(), integers.end()};
  }
}

template <class T>
std::vector<T> centred(Call& call, size_t operand, size_t zero_point, const Shape& zero_point_shape) {
  std::vector<T> values = elements_of<T>(call, operand);
  const std::vector<T> zero_points = elements_of<T>(call, zero_point);
  if (zero_points.size() == 1) {
    for (T& value : values) value = value - zero_points[0];
  } else if (!zero_points.empty()) {
    const Ints strides = broadcast_strides(zero_point_shape, call.inputs.shape(operand));
    for_each_index(call.inputs.shape(operand), [&](const Ints& index, int64_t position) {
      values[position] = values[position] - zero_points[offset_of(index, strides)];
    });
  }
  return values;
}

template <class T>
std::vector<Integer> sums_in(const ops::QuantizedProduct& op, Call& call) {
  const ops::QuantizedProduct::Ports port = op.ports();
  const ops::QuantizedProduct::Parts parts = op.parts(call.inputs);
  Widened<T> widened;
  widened.inputs = {centred<T>(call, port.a, port.a_zero_point, parts.a_zero_point),
                    centred<T>(call, port.b, port.b_zero_point, parts.b_zero_point), elements_of<T>(call, port.bias)};
  PlainCall plain(parts.sums, call);
  if (op.is_conv()) {
    conv<T>(op.conv, plain, widened);
  } else {
    matmul<T>({}, plain, widened);
  }
  std::vector<Integer> sums;
  sums.reserve(widened.sums.size());
  for (const T& sum : widened.sums) sums.push_back(Integer(sum).within(DType::i32));
  return sums;
}

bool has_certain_inputs(const Call& call) {
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (!call.inputs.has(input) || is_float(call.inputs.dtype(input))) continue;
    for (int64_t i = 0, count = call.values[input].size(); i < count; ++i) {
      if (!call.is_certain(input, i)) return false;
    }
  }
  return true;
}

}  // namespace

// A double holds these sums exactly, and is many times faster than an Integer.
std::vector<Integer> integer_sums(const ops::QuantizedProduct& op, Call& call) {
  return has_certain_inputs(call) ? sums_in<double>(op, call) : sums_in<Integer>(op, call);
}

}  // namespace assay::reference
