#include "engine/ops/elementwise.h"

#include <cmath>

#include "conformance/generators/broadcasting.h"
#include "conformance/generators/ops/families.h"
#include "engine/ops/boundary.h"
#include "engine/ops/join.h"

namespace assay {
namespace {

using Function = ops::Binary::Function;

void unary(Sketch& s, const ops::Unary& op) {
  const Shape shape = s.extents(s.rank(0, 6));
  // Exponentials overflow past 12 in f16, and past 89 in f32.
  const bool is_wide = !s.is_in_graph() && s.draw.percent(25);
  const Values values = !is_float(s.dtype) ? Values::anything() : is_wide ? Values::magnitudes(1e-3, 300) : s.numbers();
  s.emit(op, {s.data(shape, values)});
}

// As large as they can be without overflow, which ONNX leaves open.
std::pair<Values, Values> integer_operands(Function function, DType dtype) {
  const int64_t most = highest_integer(dtype);
  const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(most))) - 1;
  if (function == Function::mul) return {Values::whole(-root, root), Values::whole(-root, root)};
  if (function == Function::div) return {Values::whole(-most, most), Values::magnitudes(1, 9)};
  const Values half = Values::whole(-most / 2, most / 2);
  return {function == Function::sub && !is_signed_integer(dtype) ? Values::whole(most / 2, most) : half, half};
}

void binary(Sketch& s, const ops::Binary& op) {
  const bool divides = op.function == Function::div;
  const Values first = s.numbers();
  const Values second = !divides          ? s.numbers()
                        : s.is_in_graph() ? Values::magnitudes(0.5, 2)
                                          : Values::magnitudes(1e-2, 1e2);
  const auto [left, right] = is_float(s.dtype) ? std::pair(first, second) : integer_operands(op.function, s.dtype);

  // Another layer's output may be near zero, so it is no divisor.
  const bool data_is_right = !(divides && s.is_in_graph()) && s.draw.percent(30);
  const OutputSlot data = s.data(s.extents(s.rank(0, 6)), data_is_right ? right : left);
  if (s.draw.percent(4) && !divides) {
    s.emit(op, {data, data});
    return;
  }
  const Shape shape = draw_partner(s.draw, s.shape(data));
  const OutputSlot other =
      divides ? s.parameter(shape, data_is_right ? left : right) : s.operand(shape, data_is_right ? left : right);
  s.emit(op, data_is_right ? Sketch::Slots{other, data} : Sketch::Slots{data, other});
}

void clip(Sketch& s) {
  const Shape shape = s.extents(s.rank(0, 6));
  const OutputSlot x = s.data(shape, s.numbers());
  Values low = is_float(s.dtype) ? Values::uniform(-1.5, 0.2) : Values::whole(-5, 2);
  Values high = is_float(s.dtype) ? Values::uniform(0.3, 1.5) : Values::whole(3, 7);
  if (s.draw.percent(15)) {
    low = Values::whole(0, 0);
    high = Values::whole(6, 6);
  }
  if (!s.is_in_graph() && s.draw.percent(8)) std::swap(low, high);
  const OutputSlot min = s.draw.percent(75) ? s.parameter(Shape{}, low) : OutputSlot{};
  const OutputSlot max = s.draw.percent(75) ? s.parameter(Shape{}, high) : OutputSlot{};
  s.emit(ops::Clip{}, {x, min, max});
}

ops::Constant constant_in_any_form(Sketch& s, const Tensor& value) {
  const size_t rank = value.shape().size();
  if (rank > 1 || s.draw.percent(30)) return {.value = value};
  if (value.dtype() == DType::i64) {
    return rank == 0 ? ops::Constant{.value_int = value.integer(0)} : ops::Constant{.value_ints = value.integers()};
  }
  if (value.dtype() != DType::f32) return {.value = value};
  const std::vector<double> reals = value.reals();
  return rank == 0 ? ops::Constant{.value_float = reals[0]}
                   : ops::Constant{.value_floats = Floats(reals.begin(), reals.end())};
}

// Alone it would be folded away, so it meets run-time data in a second layer.
void constant(Sketch& s) {
  const Shape shape = s.extents(s.rank(s.dtype == DType::boolean ? 1 : 0, 4));
  const Values values = shape.empty() ? Values::normal() : s.bits();
  const OutputSlot x = s.data(shape, values);
  const Tensor value = s.draft.sample({s.dtype, s.shape(x)}, values)[0];
  const OutputSlot node = s.draft.builder.add(constant_in_any_form(s, value), {});
  s.emit(shape.empty() ? Operator(ops::add) : Operator(ops::Concat{0}), {x, node});
}

}  // namespace

Generators elementwise_generators() {
  Generators all{{"Clip", clip}, {"Constant", constant, dtypes::all}};
  for (const ops::Unary& op : ops::Unary::family())
    all.push_back({op.schema().name, [op](Sketch& s) { unary(s, op); }});
  for (const ops::Binary& op : ops::Binary::family())
    all.push_back({op.schema().name, [op](Sketch& s) { binary(s, op); }});
  return all;
}

}  // namespace assay
