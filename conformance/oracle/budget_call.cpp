#include "conformance/oracle/budget_call.h"

#include <algorithm>
#include <utility>

#include "backends/reference/exact.h"
#include "backends/reference/expansion.h"
#include "backends/reference/reference.h"
#include "conformance/oracle/arithmetic_type.h"
#include "conformance/oracle/budget_products.h"
#include "conformance/oracle/dequantized_weights.h"
#include "conformance/oracle/fusion.h"
#include "conformance/oracle/rounding.h"
#include "engine/ops/microsoft/inexact.h"

// After the number type, which its templates must see.
#include "backends/reference/kernels/arithmetic.h"

namespace assay {
namespace {

using reference::Budget;
using reference::BudgetTensor;
using reference::Integer;
using reference::ValueSet;

void allow_radius(const ops::Inexact& /*op*/, reference::Call& call, reference::Numbers<Budget>& numbers) {
  const reference::Elements<Budget> x = numbers.read(ops::Inexact::x);
  reference::Results<Budget> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const double radius = call.values[ops::Inexact::radius].real(static_cast<int64_t>(i));
    y[i] = radius == 0 ? x[i] : give_or_take(x[i], radius);
  }
  numbers.write(0, std::move(y));
}

const reference::ArithmeticKernels<Budget>& budget_kernels() {
  static const auto kernels = [] {
    auto all = reference::list_arithmetic_kernels<Budget>();
    all.add(allow_radius);
    return all;
  }();
  return kernels;
}

std::vector<Tensor> values_of(const std::vector<const Expected*>& inputs) {
  std::vector<Tensor> values(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) values[i] = inputs[i]->values;
  }
  return values;
}

// An element of an integer tensor is one of its type's numbers, however little else is known of it.
Budget integer_among(const ValueSet& results, double value, DType dtype) {
  const auto lowest = static_cast<double>(Integer::lowest(dtype).value);
  const auto highest = static_cast<double>(Integer::highest(dtype).value);
  const bool may_leave_type = results.has_nan || results.lowest() < lowest || results.highest() > highest;
  const ValueSet held = (may_leave_type ? ValueSet::between(lowest, highest) : results).whole_numbers();
  const bool is_decided = held.lowest() == held.highest() && std::abs(value) < 0x1p53;
  return is_decided ? Budget(value) : Budget::among(held, value);
}

class BudgetCall final : public reference::Call {
 public:
  BudgetCall(const Node& evaluated, const std::vector<const Expected*>& expected, const NodeAssumptions& assumptions)
      : Call(evaluated, values_of(expected)),
        expected_(expected),
        assumptions_(assumptions),
        budgets_(outputs.size()),
        bases_(outputs.size()) {}

  void copy(size_t output, int64_t to, size_t input, int64_t from, int64_t count) override {
    Call::copy(output, to, input, from, count);
    if (!has_inexact_input_) return;
    BudgetTensor& moved = budgets_[output];
    if (moved.empty()) moved = new_budgets(output);
    const Expected& source = *expected_[input];
    for (int64_t i = 0; i < count; ++i) {
      source.budgets.empty() ? moved.set(to + i, Budget(source.values.real(from + i)))
                             : moved.copy(to + i, source.budgets, from + i);
    }
  }

  void write(size_t output, std::vector<Integer> integers) override {
    if (!node.has_output(output)) return;
    const DType dtype = node.output(output).dtype;
    for (Integer& integer : integers) integer = overflowed(integer, dtype);
    if (!std::ranges::all_of(integers, &Integer::defined)) {
      const auto is_real = [](const Expected* input) { return input != nullptr && is_float(input->values.dtype()); };
      result_.is_undefined = !has_inexact_input_ && std::ranges::none_of(expected_, is_real);
      budgets_[output] = new_budgets(output);
      for (int64_t i = 0; i < std::ssize(integers); ++i) {
        const Integer& integer = integers[i];
        const auto value = static_cast<double>(integer.wrapped_to(dtype).value);
        const auto [low, high] = bounds_of(integer);
        budgets_[output][i] =
            integer.defined ? Budget(value) : integer_among(ValueSet::between(low, high), value, dtype);
      }
    }
    Call::write(output, std::move(integers));
  }

  void leave_undefined(size_t output, int64_t position) override { allow(output, position, ValueSet::everything()); }

  void may_also_be(size_t output, int64_t position, double value) override {
    allow(output, position, ValueSet::of(value));
  }

  void may_also_copy(size_t output, int64_t position, size_t input, int64_t from) override {
    allow(output, position, possible(input, from));
  }

  void may_copy_any(size_t output, int64_t position, size_t input) override {
    const auto [all, is_new] = all_elements_.try_emplace(input);
    for (int64_t i = 0; is_new && i < values[input].size(); ++i) all->second.add(possible(input, i));
    allow(output, position, all->second);
  }

  void rests_on(size_t output, int64_t position, reference::Basis basis) override {
    // A computed zero may have either sign, so returning it as it is promises nothing.
    if (!node.has_output(output) || (basis == reference::Basis::input_returned && has_inexact_input_)) return;
    bases_[output].resize(outputs[output].size());
    bases_[output][position] = basis;
  }

  bool may_hold(size_t input, int64_t position, reference::Bounds bounds) const override {
    return !possible(input, position).restricted_to(bounds.low, bounds.high).intervals().empty();
  }

  reference::Bounds bounds(size_t input, int64_t position) const override {
    const BudgetTensor& budgets = expected_[input]->budgets;
    return budgets.empty() ? Call::bounds(input, position) : bounds_of(budgets.without_lanes(position));
  }

  reference::BudgetView read_budgets(size_t input) const {
    if (!inputs.has(input)) return {};
    return {expected_[input]->values, expected_[input]->budgets};
  }

  void write_budgets(size_t output, BudgetTensor budgets) {
    if (!node.has_output(output)) return;
    const DType dtype = node.output(output).dtype;
    const bool is_rounded = reference::is_narrower_than_arithmetic(reference::storage_of(dtype));
    for (int64_t i = 0; i < std::ssize(budgets); ++i) {
      if (is_rounded) budgets[i] = stored(std::as_const(budgets)[i], dtype);
      if (!is_float(dtype) && !budgets.is_certain(i)) {
        const Budget budget = budgets.without_lanes(i);
        if (budget.is_set()) budgets[i] = integer_among(budget.set, budget.value, dtype);
      }
      outputs[output].set_real(i, budgets.value(i));
    }
    if (is_float(dtype) || !budgets.is_exact()) budgets_[output] = std::move(budgets);
  }

  bool takes_alternative(reference::Convention convention) override {
    result_.consulted.set(static_cast<size_t>(convention));
    return assumptions_.alternatives[static_cast<size_t>(convention)];
  }

  const Tensor* observed(size_t output) override {
    if (!assumptions_.exposed[output]) return nullptr;
    result_.used_observation = true;
    if (assumptions_.observed[output] != nullptr) return assumptions_.observed[output];
    own_outputs_ = reference::compute(node, values);
    return &own_outputs_[output];
  }

  NodeExpectation result() && {
    for (size_t i = 0; i < outputs.size(); ++i)
      result_.outputs.push_back({std::move(outputs[i]), std::move(budgets_[i]), 0, std::move(bases_[i])});
    return std::move(result_);
  }

 private:
  bool is_certain(size_t input, int64_t position) const override {
    return expected_[input]->budgets.empty() || expected_[input]->budgets.is_certain(position);
  }

  BudgetTensor new_budgets(size_t output) const {
    return {static_cast<size_t>(outputs[output].size()),
            assumptions_.keeps_lanes ? BudgetTensor::Lanes::keep : BudgetTensor::Lanes::drop};
  }

  ValueSet possible(size_t input, int64_t position) const {
    const Expected& source = *expected_[input];
    return source.budgets.empty() ? ValueSet::of(source.values.real(position))
                                  : source.budgets.without_lanes(position).possible();
  }

  // Adds to the results that are right for an element which has been written.
  void allow(size_t output, int64_t position, ValueSet results) {
    if (!node.has_output(output)) return;
    BudgetTensor& budgets = budgets_[output];
    if (budgets.empty()) {
      budgets = new_budgets(output);
      for (int64_t i = 0; i < outputs[output].size(); ++i) budgets[i] = Budget(outputs[output].real(i));
    }
    const Budget budget = budgets.without_lanes(position);
    results.add(budget.possible());
    const DType dtype = node.output(output).dtype;
    if (!is_float(dtype)) {
      budgets[position] = integer_among(results, budget.value, dtype);
    } else if (!reference::is_certain(budget) || results.has_nan || results.lowest() < results.highest()) {
      budgets[position] = Budget::among(results, budget.value);
    }
  }

  // The reference wraps a result that its type cannot hold, when it is stored.
  Integer overflowed(Integer x, DType dtype) {
    const Integer lowest = Integer::lowest(dtype);
    const Integer highest = Integer::highest(dtype);
    const bool overflows = x.defined && (x.value < lowest.value || x.value > highest.value);
    return overflows && takes_alternative(reference::Convention::integer_overflow)
               ? minimum(maximum(x, lowest), highest)
               : x;
  }

  const std::vector<const Expected*>& expected_;
  const NodeAssumptions& assumptions_;
  bool has_inexact_input_ = std::any_of(expected_.begin(), expected_.end(), [](const Expected* input) {
    return input != nullptr && !input->budgets.empty();
  });
  std::vector<BudgetTensor> budgets_;
  std::vector<std::vector<reference::Basis>> bases_;
  std::map<size_t, ValueSet> all_elements_;
  std::vector<Tensor> own_outputs_;
  NodeExpectation result_;
};

class Budgets final : public reference::Numbers<Budget> {
 public:
  explicit Budgets(BudgetCall& call) : call_(call) {}
  reference::BudgetView read(size_t input) override { return call_.read_budgets(input); }
  void write(size_t output, BudgetTensor values) override { call_.write_budgets(output, std::move(values)); }

 private:
  BudgetCall& call_;
};

void lower(reference::Arithmetic& arithmetic, const Node& node, const LowerPrecision& precision) {
  arithmetic.f32_storage = precision.storage;
  if (precision.storage != DType::f32 || !node.op.numerics(node.inputs).multiplies_matrices) return;
  // Some hardware truncates, which costs each operand a whole unit in its last place.
  const double unit = std::ldexp(1.0, 1 - precision.bits);
  if (node.inputs.dtype(0) == DType::f32) arithmetic.product_error = unit * (2 + unit);
}

// The budgets of the parts add up as those of a graph's layers do, so a backend may round after each or fuse them.
NodeExpectation expect_in_parts(const Node& node, const std::vector<const Expected*>& inputs,
                                const NodeAssumptions& assumptions) {
  NodeExpectation whole;
  const auto expect_part = [&](const Node& part, const std::vector<const Expected*>& operands) {
    NodeExpectation expectation = expect_node(part, operands,
                                              {.alternatives = assumptions.alternatives,
                                               .way = assumptions.way,
                                               .feeds_other_layers = true,
                                               .exposed = std::vector<bool>(part.outputs.size()),
                                               .observed = std::vector<const Tensor*>(part.outputs.size()),
                                               .lower_precision = assumptions.lower_precision});
    whole.consulted |= expectation.consulted;
    whole.is_undefined = whole.is_undefined || expectation.is_undefined;
    return std::move(expectation.outputs);
  };
  whole.outputs = reference::ExpansionRun<Expected>::run(node, inputs, expect_part);
  return whole;
}

}  // namespace

NodeExpectation expect_node(const Node& node, const std::vector<const Expected*>& inputs,
                            const NodeAssumptions& assumptions) {
  if (assumptions.way.grade == reports::Grade::standard && assumptions.lower_precision == nullptr) {
    if (std::optional<Expected> weights = expect_dequantized_weights(node, inputs)) {
      NodeExpectation expectation;
      expectation.outputs.push_back(std::move(*weights));
      return expectation;
    }
  }
  BudgetCall call(node, inputs, assumptions);
  if (node.is_empty()) return std::move(call).result();
  if (reference::is_exact(node)) {
    reference::run_exact(call);
    return std::move(call).result();
  }
  if (!budget_kernels().has(node.op)) return expect_in_parts(node, inputs, assumptions);
  reference::Arithmetic arithmetic{.type = is_computed_in_f64(node) ? DType::f64 : DType::f32,
                                   .grade = assumptions.way.grade,
                                   .has_typical_sums = assumptions.way.has_typical_sums,
                                   .keeps_lanes = assumptions.keeps_lanes,
                                   .exact_sums = !assumptions.feeds_other_layers,
                                   .call = &call};
  if (assumptions.lower_precision != nullptr) lower(arithmetic, node, *assumptions.lower_precision);
  if (arithmetic.grade != reports::Grade::standard) {
    arithmetic.type = native_16_bit_type(node, arithmetic.f32_storage).value_or(arithmetic.type);
  }
  arithmetic.product_error += roundings_by_moved_factors(node, inputs) * (arithmetic.is_f64() ? 0x1p-52 : 0x1p-24);
  reference::assume(arithmetic);
  Budgets budgets(call);
  budget_kernels()(node.op, call, budgets);
  NodeExpectation expectation = std::move(call).result();
  allow_for_fusion(node, inputs, expectation.outputs.at(0));
  reference::assume({});
  return expectation;
}

}  // namespace assay
