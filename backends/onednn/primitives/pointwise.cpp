#include "backends/onednn/primitives/pointwise.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "backends/onednn/primitives/copy.h"

namespace assay::onednn {
namespace {

using Kind = ops::Activation::Kind;

// Empty for the activations that need their argument twice.
std::vector<Eltwise> chain_of(const ops::Activation& activation) {
  const auto [kind, alpha, beta] = activation;
  switch (kind) {
    case Kind::sigmoid: return {{Algorithm::eltwise_logistic}};
    case Kind::tanh: return {{Algorithm::eltwise_tanh}};
    case Kind::relu: return {{Algorithm::eltwise_relu}};
    case Kind::affine: return {Eltwise::linear(alpha, beta)};
    case Kind::leaky_relu: return {{Algorithm::eltwise_relu, alpha}};
    case Kind::scaled_tanh: return {Eltwise::linear(beta), {Algorithm::eltwise_tanh}, Eltwise::linear(alpha)};
    case Kind::hard_sigmoid: return {Eltwise::linear(alpha, beta), Eltwise::clip(0, 1)};
    case Kind::elu: return {{Algorithm::eltwise_elu, alpha}};
    case Kind::clip: return {Eltwise::clip(alpha, beta)};
    case Kind::softplus:
    case Kind::thresholded_relu:
    case Kind::softsign: break;
  }
  return {};
}

// max(x, 0) + log(1 + t) with t = exp(-|x|), and that logarithm as the series of 2 atanh(t / (2 + t)).
// oneDNN's own soft_relu errs by more the lower x is, and its log by 4e-6 between 1 and 2.
void softplus(Program& program, const View& from, const View& to) {
  const View z = program.temporary(to.shape);
  const View square = program.temporary(to.shape);
  const View sum = program.temporary(to.shape);
  apply_in_turn(program, {{Algorithm::eltwise_abs}, Eltwise::linear(-1), {Algorithm::eltwise_exp}}, from, z);
  eltwise(program, Eltwise::linear(1, 2), z, sum);
  binary(program, Algorithm::binary_div, z, sum, z);
  eltwise(program, {Algorithm::eltwise_square}, z, square);
  eltwise(program, Eltwise::linear(2.0F / 13, 2.0F / 11), square, sum);
  for (const float divisor : {9.0F, 7.0F, 5.0F, 3.0F, 1.0F}) {
    binary(program, Algorithm::binary_mul, sum, square, sum);
    eltwise(program, Eltwise::linear(1, 2 / divisor), sum, sum);
  }
  binary(program, Algorithm::binary_mul, sum, z, sum);
  eltwise(program, {Algorithm::eltwise_relu}, from, to);
  binary(program, Algorithm::binary_add, to, sum, to);
}

// The activation as post-ops, or nothing if it must follow as a primitive of its own. Some of oneDNN's kernels keep one
// set of parameters for each algorithm, and would give a second linear step those of the first.
std::vector<Eltwise> fused_chain(const Epilogue& epilogue) {
  if (!epilogue.activation) return {};
  const std::vector<Eltwise> chain = chain_of(*epilogue.activation);
  const int64_t linear_steps = std::ranges::count(chain, Algorithm::eltwise_linear, &Eltwise::algorithm);
  return linear_steps + (epilogue.factor != 1 ? 1 : 0) > 1 ? std::vector<Eltwise>() : chain;
}

bool commutes(Algorithm algorithm) { return algorithm == Algorithm::binary_add || algorithm == Algorithm::binary_mul; }

}  // namespace

void eltwise(Program& program, const Eltwise& function, const View& from, const View& to) {
  if (to.empty()) return;
  const Memory source = plain(dense(program, from).flat());
  program.add({describe_eltwise(function.algorithm, source.desc, function.alpha, function.beta),
               {{DNNL_ARG_SRC, source}},
               {{DNNL_ARG_DST, plain(to.flat())}}});
}

void apply_in_turn(Program& program, const std::vector<Eltwise>& chain, const View& from, const View& to) {
  for (const Eltwise& function : chain) eltwise(program, function, &function == chain.data() ? from : to, to);
}

void binary(Program& program, Algorithm algorithm, const View& a, const View& b, const View& to) {
  if (to.empty()) return;
  // Generated code broadcasts only the second operand.
  const bool swaps = commutes(algorithm) && a.size() < b.size();
  View left = dense(program, (swaps ? b : a).broadcast_to(to.shape));
  View right = dense(program, swaps ? a : b).broadcast_to(to.shape);
  View result = to;
  merge_axes({&left, &right, &result});

  const Memory first = plain(left);
  const Memory second = plain(right.without_repeats());
  const Memory target = plain(result);
  program.add({describe<dnnl::binary>({}, algorithm, first.desc, second.desc, target.desc),
               {{DNNL_ARG_SRC_0, first}, {DNNL_ARG_SRC_1, second}},
               {{DNNL_ARG_DST, target}}});
}

View mapped(Program& program, const Eltwise& function, const View& from) {
  View result = program.temporary(from.shape);
  eltwise(program, function, from, result);
  return result;
}

View combined(Program& program, Algorithm algorithm, const View& a, const View& b) {
  View result = program.temporary(broadcast(a.shape, b.shape).value());
  binary(program, algorithm, a, b, result);
  return result;
}

// It gives +inf for a NaN, and that times 0 is a NaN again.
void exponential(Program& program, const View& from, const View& to) {
  const View is_number = combined(program, Algorithm::binary_eq, from, from);
  eltwise(program, {Algorithm::eltwise_exp}, from, to);
  binary(program, Algorithm::binary_mul, to, is_number, to);
}

// oneDNN's log gives about -88 for every subnormal number, so those are scaled by 2^24 first. One step of Newton's
// method follows, left out where it is not small: at the ends of the range, and beyond them.
void logarithm(Program& program, const View& from, const View& to) {
  const View is_tiny = combined(program, Algorithm::binary_lt, from, program.scalar(std::numeric_limits<float>::min()));
  const View scaled =
      combined(program, Algorithm::binary_mul, from, mapped(program, Eltwise::linear(0x1p24F - 1, 1), is_tiny));
  const View rough = combined(program, Algorithm::binary_sub, mapped(program, {Algorithm::eltwise_log}, scaled),
                              mapped(program, Eltwise::linear(24 * std::numbers::ln2_v<float>), is_tiny));
  const View step = program.temporary(to.shape);
  apply_in_turn(program, {Eltwise::linear(-1), {Algorithm::eltwise_exp}}, rough, step);
  binary(program, Algorithm::binary_mul, step, from, step);
  eltwise(program, Eltwise::linear(1, -1), step, step);
  const View is_small =
      combined(program, Algorithm::binary_lt, mapped(program, {Algorithm::eltwise_abs}, step), program.scalar(1e-3));
  select(program, is_small, combined(program, Algorithm::binary_add, rough, step), rough, to);
}

View signed_input(Program& program, size_t port) {
  View x = program.real_input(port);
  const View stored = program.input(port);
  if (stored.dtype == DType::f32 || x.empty()) return x;
  const View top_bytes = dense(program, in_words(stored.flat(), DType::i8).at(1, 1));
  const View signs = program.temporary(x.shape);
  program.reorder(plain(top_bytes), plain(signs.flat()));
  apply_in_turn(program, {Eltwise::linear(2, 1), Eltwise::clip(-1, 1)}, signs, signs);
  return combined(program, Algorithm::binary_mul, mapped(program, {Algorithm::eltwise_abs}, x), signs);
}

// Products of floats with a mask would spread a NaN, so this works on bytes, where each product is exact.
void select(Program& program, const View& condition, const View& if_true, const View& if_false, const View& to) {
  if (to.empty()) return;
  const auto bytes_of = [&](const View& view) {
    return in_words(dense(program, view.broadcast_to(to.shape)).flat(), DType::u8);
  };
  View flags = condition;
  if (condition.dtype == DType::f32) {
    flags = program.temporary(condition.shape, DType::u8);
    program.reorder(plain(condition.flat()), plain(flags.flat()));
  }
  flags.dtype = DType::u8;
  const View result = bytes_of(to);
  const View mask = dense(program, bytes_of(flags).broadcast_to(result.shape));
  const View taken = program.temporary(result.shape, DType::u8);
  const View dropped = program.temporary(result.shape, DType::u8);
  const View other = bytes_of(if_false);
  binary(program, Algorithm::binary_mul, bytes_of(if_true), mask, taken);
  binary(program, Algorithm::binary_mul, other, mask, dropped);
  binary(program, Algorithm::binary_sub, other, dropped, result);
  binary(program, Algorithm::binary_add, result, taken, result);
}

void extreme_with_infinities(Program& program, bool is_maximum, const View& from, const View& to,
                             const std::function<void(const View&, const View&)>& extreme) {
  extreme(from, to);
  // `any` is 1 where some term is not that infinity, and else 0, by which the finite limit is then divided.
  const double far_end = (is_maximum ? -1 : 1) * std::numeric_limits<double>::infinity();
  const View is_other = combined(program, Algorithm::binary_ne, from, program.scalar(far_end));
  const View any = program.temporary(to.shape);
  extreme(is_maximum ? is_other : mapped(program, Eltwise::linear(-1), is_other), any);
  binary(program, Algorithm::binary_div, to, is_maximum ? any : mapped(program, {Algorithm::eltwise_abs}, any), to);
}

void activate(Program& program, const ops::Activation& activation, const View& from, const View& to) {
  if (activation.kind == Kind::thresholded_relu) {
    const View passes = combined(program, Algorithm::binary_lt, program.scalar(activation.alpha), from);
    select(program, passes, from, program.scalar(0), to);
  } else if (activation.kind == Kind::softsign) {
    const View divisor = program.temporary(to.shape);
    eltwise(program, {Algorithm::eltwise_abs}, from, divisor);
    eltwise(program, Eltwise::linear(1, 1), divisor, divisor);
    binary(program, Algorithm::binary_div, from, divisor, to);
  } else if (activation.kind == Kind::softplus) {
    softplus(program, from, to);
  } else {
    apply_in_turn(program, chain_of(activation), from, to);
  }
}

void activate_gate(Program& program, const ops::Activation& activation, const View& from, const View& to) {
  if (activation.kind != Kind::thresholded_relu) return activate(program, activation, from, to);
  const View passes = combined(program, Algorithm::binary_le, program.scalar(activation.alpha), from);
  select(program, passes, from, program.scalar(0), to);
}

dnnl::primitive_attr Epilogue::post_ops() const {
  dnnl::post_ops list;
  const auto append = [&](const Eltwise& f) { append_eltwise(list, f.algorithm, f.alpha, f.beta); };
  if (factor != 1) append(Eltwise::linear(factor));
  if (accumulates) list.append_sum();
  for (const Eltwise& function : fused_chain(*this)) append(function);
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(list);
  return attributes;
}

void Epilogue::complete(Program& program, const View& result) const {
  if (activation && fused_chain(*this).empty()) activate(program, *activation, result, result);
}

void Epilogue::apply_to_bias(Program& program, const std::optional<View>& bias, const View& result) const {
  const View sums = accumulates ? program.temporary(result.shape) : result;
  copy(program, bias ? *bias : program.scalar(0), sums);
  if (factor != 1) eltwise(program, Eltwise::linear(factor), sums, sums);
  if (accumulates) binary(program, Algorithm::binary_add, result, sums, result);
  if (activation) activate(program, *activation, result, result);
}

}  // namespace assay::onednn
