#include "conformance/oracle/budget_call.h"

#include <algorithm>

#include "backends/reference/exact.h"
#include "backends/reference/kernels/arithmetic.h"
#include "backends/reference/reference.h"
#include "conformance/oracle/arithmetic_type.h"
#include "conformance/oracle/fusion.h"
#include "conformance/oracle/rounding.h"
#include "engine/ops/standardization.h"

namespace assay {
namespace {

using reference::Budget;
using reference::Integer;

const reference::ArithmeticKernels<Budget>& budget_kernels() {
  static const auto kernels = reference::list_arithmetic_kernels<Budget>();
  return kernels;
}

std::vector<Tensor> values_of(const std::vector<const Expected*>& inputs) {
  std::vector<Tensor> values(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) values[i] = inputs[i]->values;
  }
  return values;
}

// An f64 result of an earlier layer is rounded on its way into one that may compute in f32.
Budget narrowed(const Budget& x) {
  if (x.tolerance == 0) return Budget::input(x.value, DType::f64);
  if (x.is_lost()) return x;
  const reference::Precision& f32 = reference::precision();
  return give_or_take(x, f32.unit * (std::abs(x.value) + x.tolerance) + f32.tiny);
}

class BudgetCall final : public reference::Call {
 public:
  BudgetCall(const Node& evaluated, const std::vector<const Expected*>& expected, const NodeAssumptions& assumptions)
      : Call(evaluated, values_of(expected)),
        expected_(expected),
        assumptions_(assumptions),
        budgets_(outputs.size()) {}

  void copy(size_t output, int64_t to, size_t input, int64_t from, int64_t count) override {
    Call::copy(output, to, input, from, count);
    if (!has_inexact_input_) return;
    std::vector<Budget>& moved = budgets_[output];
    moved.resize(outputs[output].size());
    const Expected& source = *expected_[input];
    for (int64_t i = 0; i < count; ++i) {
      moved[to + i] = source.budgets.empty() ? Budget(source.values.real(from + i)) : source.budgets[from + i];
    }
  }

  void write(size_t output, std::vector<Integer> integers) override {
    if (node.has_output(output) &&
        std::any_of(integers.begin(), integers.end(), [](Integer i) { return !i.defined; })) {
      for (const Integer& integer : integers) {
        budgets_[output].push_back(integer.defined ? Budget(static_cast<double>(integer.value))
                                                   : reference::undefined<Budget>());
      }
    }
    Call::write(output, std::move(integers));
  }

  void leave_undefined(size_t output, int64_t position) override {
    std::vector<Budget>& budgets = budgets_[output];
    if (budgets.empty()) {
      for (const double value : outputs[output].reals()) budgets.emplace_back(value);
    }
    budgets[position] = reference::undefined<Budget>();
  }

  std::span<const Budget> read_budgets(size_t input) {
    if (!inputs.has(input)) return {};
    const std::vector<Budget>& inherited = expected_[input]->budgets;
    const bool is_narrowed = inputs.dtype(input) == DType::f64 && !reference::assumed().is_f64;
    if (!inherited.empty() && !is_narrowed) return inherited;
    std::vector<Budget>& promoted = promoted_[input];
    if (!promoted.empty()) return promoted;
    promoted.reserve(values[input].size());
    if (inherited.empty()) {
      for (const double value : values[input].reals()) promoted.push_back(Budget::input(value, inputs.dtype(input)));
    } else {
      for (const Budget& budget : inherited) promoted.push_back(narrowed(budget));
    }
    return promoted;
  }

  void write_budgets(size_t output, std::vector<Budget> budgets) {
    if (!node.has_output(output)) return;
    const DType dtype = node.output(output).dtype;
    for (int64_t i = 0; i < std::ssize(budgets); ++i) {
      budgets[i] = stored(budgets[i], dtype);
      outputs[output].set_real(i, budgets[i].value);
    }
    budgets_[output] = std::move(budgets);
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
      result_.outputs.push_back({std::move(outputs[i]), std::move(budgets_[i])});
    return std::move(result_);
  }

 private:
  bool is_certain(size_t input, int64_t position) const override {
    return expected_[input]->budgets.empty() || expected_[input]->budgets[position].tolerance == 0;
  }

  const std::vector<const Expected*>& expected_;
  const NodeAssumptions& assumptions_;
  bool has_inexact_input_ = std::any_of(expected_.begin(), expected_.end(), [](const Expected* input) {
    return input != nullptr && !input->budgets.empty();
  });
  std::map<size_t, std::vector<Budget>> promoted_;
  std::vector<std::vector<Budget>> budgets_;
  std::vector<Tensor> own_outputs_;
  NodeExpectation result_;
};

class Budgets final : public reference::Numbers<Budget> {
 public:
  explicit Budgets(BudgetCall& call) : call_(call) {}
  std::span<const Budget> read(size_t input) override { return call_.read_budgets(input); }
  void write(size_t output, std::vector<Budget> values) override { call_.write_budgets(output, std::move(values)); }

 private:
  BudgetCall& call_;
};

void lower(reference::Arithmetic& arithmetic, const Node& node, const LowerPrecision& precision) {
  constexpr std::array<std::string_view, 9> products{"Conv", "ConvTranspose", "Einsum", "Gemm", "GRU",
                                                     "LSTM", "LSTMCell",      "MatMul", "RNN"};
  arithmetic.f32_storage = precision.storage;
  if (precision.storage != DType::f32 || std::ranges::count(products, node.op.name()) == 0) return;
  // Some hardware truncates, which costs each operand a whole unit in its last place.
  const double unit = std::ldexp(1.0, 1 - precision.bits);
  if (node.inputs.dtype(0) == DType::f32) arithmetic.product_error = unit * (2 + unit);
}

}  // namespace

NodeExpectation expect_node(const Node& node, const std::vector<const Expected*>& inputs,
                            const NodeAssumptions& assumptions) {
  BudgetCall call(node, inputs, assumptions);
  if (node.is_empty()) return std::move(call).result();
  if (reference::is_exact(node)) {
    reference::run_exact(call);
    return std::move(call).result();
  }
  reference::Arithmetic arithmetic{
      .is_f64 = is_computed_in_f64(node), .exact_sums = !assumptions.feeds_other_layers, .call = &call};
  if (assumptions.lower_precision != nullptr) lower(arithmetic, node, *assumptions.lower_precision);
  reference::assume(arithmetic);
  Budgets budgets(call);
  budget_kernels()(node.op, call, budgets);
  NodeExpectation expectation = std::move(call).result();
  allow_for_fusion(node, inputs, expectation.outputs.at(0));
  reference::assume({});
  return expectation;
}

}  // namespace assay
