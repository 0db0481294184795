#include "engine/ops/elementwise.h"

#include <cmath>

#include "conformance/generate/broadcasting.h"
#include "conformance/generate/domains.h"
#include "conformance/generate/ops/families.h"
#include "engine/ops/boundary.h"
#include "engine/ops/join.h"

namespace assay {
namespace {

using BinaryFunction = ops::Binary::Function;

using ValuePair = std::pair<Values, Values>;

// As large as they can be without overflow, which ONNX leaves open.
ValuePair integer_operands(LayerBuilder& s, BinaryFunction function) {
  const int64_t most = highest_integer(s.dtype);
  const bool is_signed = is_signed_integer(s.dtype);
  const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(most))) - 1;
  const Values half = Values::whole(-most / 2, most / 2);
  switch (function) {
    case BinaryFunction::add: return {half, half};
    case BinaryFunction::sub: return {is_signed ? half : Values::whole(most / 2, most), half};
    case BinaryFunction::mul:
    case BinaryFunction::prelu: return {Values::whole(-root, root), Values::whole(-root, root)};
    case BinaryFunction::div:
    case BinaryFunction::mod:
      return {is_signed ? Values::whole(-most, most) : Values::anything(),
              s.draw.percent(70) ? Values::magnitudes(1, 9) : Values::whole(1, most)};
    case BinaryFunction::bit_shift:
      return {Values::anything(), Values::whole(0, 8 * static_cast<int64_t>(size_of(s.dtype)) - 1)};
    default: return {Values::anything(), Values::anything()};
  }
}

ValuePair real_operands(LayerBuilder& s, bool divides) {
  const Values first = s.numbers();
  if (!divides) return {first, s.numbers()};
  return {first, s.is_in_graph() ? Values::magnitudes(0.5, 2) : Values::magnitudes(1e-2, 1e2)};
}

// The data on either side, and a partner that broadcasts with it.
LayerBuilder::Slots two_operands(LayerBuilder& s, const ValuePair& values, bool divides = false) {
  // Another layer's output may be near zero, so it is no divisor.
  const bool data_is_right = !(divides && s.is_in_graph()) && s.draw.percent(30);
  const auto [own, partner] = data_is_right ? ValuePair(values.second, values.first) : values;
  const OutputSlot data = s.data(s.extents(s.rank(0, 6)), own);
  if (s.draw.percent(4) && !divides) return {data, data};
  const Shape shape = draw_partner(s.draw, s.shape(data));
  const OutputSlot other = divides ? s.parameter(shape, partner) : s.operand(shape, partner);
  return data_is_right ? LayerBuilder::Slots{other, data} : LayerBuilder::Slots{data, other};
}

void power(LayerBuilder& s, const ops::Binary& op) {
  const Shape proposal = s.extents(s.rank(0, 6));
  const DType exponent_dtype = s.draw.percent(75) ? s.dtype : s.draw.one_of(dtypes::numbers.members());
  const bool is_whole = !is_float(s.dtype) || !is_float(exponent_dtype) || s.draw.percent(40);
  const auto cube_root = static_cast<int64_t>(std::cbrt(static_cast<double>(highest_integer(s.dtype)))) - 1;
  const Values bases = !is_float(s.dtype) ? Values::whole(-cube_root, cube_root)
                       : is_whole         ? Values::magnitudes(0.1, 8)
                                          : Values::positive(0.1, 8);
  const OutputSlot x = s.is_in_graph() && !is_whole ? data_in(Domain::positive, s, proposal) : s.data(proposal, bases);

  // Runtimes have paths of their own for one constant exponent, above all for these.
  if (s.draw.percent(45)) {
    const double exponent = is_whole ? s.draw.one_of({0.0, 1.0, 2.0, 2.0, 3.0}) : s.draw.one_of({0.5, -0.5, -1.0, 1.5});
    return s.emit(op, {x, s.draft.constant(Tensor::of_reals({exponent_dtype, {}}, {exponent}))});
  }
  const Values exponents =
      is_whole ? Values::whole(is_float(s.dtype) && !s.is_in_graph() ? -3 : 0, 3) : Values::uniform(-3, 3);
  s.emit(op, {x, s.parameter({exponent_dtype, draw_partner(s.draw, s.shape(x))}, exponents)});
}

void binary(LayerBuilder& s, ops::Binary op) {
  const bool multiplies = op.function == BinaryFunction::mul || op.function == BinaryFunction::pow;
  if (op.function != BinaryFunction::mod)
    s.overflow_sizes = overflow_sizes(multiplies ? Growth::product : Growth::sum, s.dtype);
  if (op.function == BinaryFunction::pow) return power(s, op);
  const bool divides = op.function == BinaryFunction::div || op.function == BinaryFunction::mod;
  ValuePair values = is_float(s.dtype) ? real_operands(s, divides) : integer_operands(s, op.function);
  if (op.function == BinaryFunction::prelu) {
    const OutputSlot x = s.data(s.extents(s.rank(0, 6)), values.first);
    return s.emit(op, {x, s.parameter(draw_narrower(s.draw, s.shape(x)), values.second)});
  }
  const bool shifts = op.function == BinaryFunction::bit_shift;
  // Before opset 28, floats must have fmod=1 and integers fmod=0.
  if (op.function == BinaryFunction::mod) op.fmod = is_float(s.dtype) != s.takes_newest_form(30);
  if (shifts && s.takes_newest_form(is_signed_integer(s.dtype) ? 50 : 20)) {
    const auto width = 8 * static_cast<int64_t>(size_of(s.dtype));
    op.defines_every_shift = true;
    values.second = s.draw.percent(75) ? Values::whole(-3, 2 * width + 1) : Values::anything();
  }
  if (shifts && s.draw.percent(50)) op.direction = ops::Binary::Direction::right;
  s.emit(op, two_operands(s, values, divides || shifts));
}

// Often with equal elements. For integers, also with neighbours that a float cannot tell apart.
Values compared_values(LayerBuilder& s) {
  if (s.draw.percent(55)) return Values::halves(2);
  if (is_float(s.dtype)) return s.numbers();
  return s.draw.percent(50) ? Values::anything()
                            : Values::whole(highest_integer(s.dtype) - 3, highest_integer(s.dtype));
}

void compare(LayerBuilder& s, ops::Compare op) {
  const Values values = compared_values(s);
  s.emit(op, two_operands(s, {values, values}));
}

void variadic(LayerBuilder& s, ops::Variadic op) {
  if (op.function == ops::Variadic::Function::sum || op.function == ops::Variadic::Function::mean)
    s.overflow_sizes = overflow_sizes(Growth::sum, s.dtype);
  const Values values = is_float(s.dtype) ? s.numbers() : compared_values(s);
  const size_t count = s.draw.one_of<size_t>({1, 2, 2, 2, 3, 3, 4, 7});
  if (count == 1) return s.emit(op, {s.data(s.extents(s.rank(0, 6)), values)});
  LayerBuilder::Slots inputs = two_operands(s, {values, values});
  const Shape shape = broadcast(s.shape(inputs[0]), s.shape(inputs[1])).value();
  while (inputs.size() < count) {
    const OutputSlot further = s.operand(draw_narrower(s.draw, shape), values);
    inputs.insert(inputs.begin() + s.draw.between(0, std::ssize(inputs)), further);
  }
  s.emit(op, inputs);
}

void where(LayerBuilder& s) {
  const LayerBuilder::Slots branches = two_operands(s, {s.bits(), s.bits()});
  const Shape shape = broadcast(s.shape(branches[0]), s.shape(branches[1])).value();
  const OutputSlot condition = s.is_in_graph() && s.dtype != DType::boolean && s.draw.percent(50)
                                   ? s.draft.builder.add(ops::Compare{ops::Compare::Function::greater}, branches)
                                   : s.parameter({DType::boolean, draw_partner(s.draw, shape)}, Values::anything());
  s.emit(ops::Where{}, {condition, branches[0], branches[1]});
}

void clip(LayerBuilder& s) {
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

ops::Constant constant_in_any_form(LayerBuilder& s, const Tensor& value) {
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
void constant(LayerBuilder& s) {
  // Only scalars and lists of these types have further forms.
  const bool is_short = (s.dtype == DType::i64 || s.dtype == DType::f32) && s.draw.percent(60);
  const Shape shape = s.extents(s.rank(s.dtype == DType::boolean ? 1 : 0, is_short ? 1 : 4));
  const Values values = shape.empty() ? Values::normal() : s.bits();
  const OutputSlot x = s.data(shape, values);
  const Tensor value = s.draft.sample({s.dtype, s.shape(x)}, values)[0];
  const OutputSlot node = s.draft.builder.add(constant_in_any_form(s, value), {});
  s.emit(shape.empty() ? Operator(ops::add) : Operator(ops::Concat{0}), {x, node});
}

}  // namespace

Generators elementwise_generators() {
  Generators all{
      {"Clip", clip, {}, 150, true}, {"Constant", constant, dtypes::all, 150}, {"Where", where, dtypes::all, 120}};
  add_family(all, binary, 120);
  add_family(all, compare, 80);
  add_family(all, variadic, 80);
  return all;
}

}  // namespace assay
