#include "backends/reference/kernels/integer_sums.h"

#include "backends/reference/kernels/conv.h"
#include "backends/reference/kernels/matmul.h"

namespace assay::reference {
namespace {

// The inputs and the output of the plain Conv or MatMul.
class Widened final : public Numbers<Integer> {
 public:
  std::array<std::vector<Integer>, 3> inputs;
  std::vector<Integer> sums;

  std::span<const Integer> read(size_t input) override { return inputs.at(input); }
  void write(size_t /*output*/, std::vector<Integer> values) override { sums = std::move(values); }
};

// The plain node, under the conventions of the quantized one.
class PlainCall final : public Call {
 public:
  PlainCall(const Node& plain, Call& quantized) : Call(plain, {}), quantized_(quantized) {}
  bool takes_alternative(Convention convention) override { return quantized_.takes_alternative(convention); }

 private:
  Call& quantized_;
};

std::vector<Integer> centred(Call& call, size_t operand, size_t zero_point, const Shape& zero_point_shape) {
  const std::span<const Integer> given = call.read(operand);
  const std::span<const Integer> zero_points = call.read(zero_point);
  std::vector<Integer> values(given.begin(), given.end());
  if (zero_points.empty()) return values;
  const Ints strides = broadcast_strides(zero_point_shape, call.inputs.shape(operand));
  for_each_index(call.inputs.shape(operand), [&](const Ints& index, int64_t position) {
    values[position] = values[position] - zero_points[offset_of(index, strides)];
  });
  return values;
}

}  // namespace

std::vector<Integer> integer_sums(const ops::QuantizedProduct& op, Call& call) {
  const ops::QuantizedProduct::Ports port = op.ports();
  const ops::QuantizedProduct::Parts parts = op.parts(call.inputs);
  const std::span<const Integer> bias = call.read(port.bias);
  Widened widened;
  widened.inputs = {centred(call, port.a, port.a_zero_point, parts.a_zero_point),
                    centred(call, port.b, port.b_zero_point, parts.b_zero_point),
                    std::vector<Integer>(bias.begin(), bias.end())};
  PlainCall plain(parts.sums, call);
  if (op.is_conv()) {
    conv<Integer>(op.conv, plain, widened);
  } else {
    matmul<Integer>({}, plain, widened);
  }
  for (Integer& sum : widened.sums) sum = sum.within(DType::i32);
  return std::move(widened.sums);
}

}  // namespace assay::reference
