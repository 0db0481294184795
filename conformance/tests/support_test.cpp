// What a backend says that it supports is what it does.
#include "backends/reference/reference.h"
#include "conformance/tests/fixtures.h"
#include "engine/op/layout_rule.h"
#include "engine/ops/catalog.h"
#include "engine/session/engine_runtime.h"

namespace assay {
namespace {

TEST(Generators, EveryOperatorHasOne) {
  for (const Operator& op : catalog()) EXPECT_NE(find_generator(operator_key(op)), nullptr) << op.name();
}

// Whether the layer's rule takes some input in another order than the logical one.
bool works_permuted(const Graph& graph, const Layer& layer) {
  LayoutQuery query{graph.operands(layer.id()), {}, Layout::channels_last};
  for (size_t i = 0; i < query.inputs.size(); ++i) {
    const size_t rank = query.inputs.has(i) ? query.inputs.rank(i) : 0;
    query.held.push_back(rank < 3 ? identity_permutation(rank)
                                  : layout_change(Layout::channels_first, Layout::channels_last, rank));
  }
  return !std::ranges::all_of(layer.op.layout(query).inputs, is_identity);
}

TEST(Operators, EachHasALayoutRuleOrIsListedAsNeedingTheLogicalOrder) {
  // clang-format off
  const Strings logical{
      "Constant", "ConstantOfShape", "Expand", "EyeLike", "Flatten", "GRU", "Gather", "GatherND", "Gemm", "LSTM",
      "LSTMCell", "LayerNormalization", "MatMul", "MatMulInteger", "NegativeLogLikelihoodLoss", "OneHot",
      "QLinearMatMul", "RNN", "Range", "Reshape", "ReverseSequence", "ScatterND", "Shape", "SoftmaxCrossEntropyLoss",
      "Squeeze", "Trilu", "Unsqueeze",
      "Compress", "If", "Loop", "NonMaxSuppression", "NonZero", "Scan", "Unique",
      "Col2Im", "DFT", "DeformConv", "Det", "Einsum", "GridSample",
      "MaxUnpool", "MelWeightMatrix", "RoiAlign", "STFT", "Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike",
      "RandomUniform", "RandomUniformLike"};
  // clang-format on
  Strings without_rule;
  for (const Operator& op : catalog()) {
    // The parts of an expansion have rules of their own.
    if (op.has_expansion() && std::ranges::count(logical, op.name()) == 0) continue;
    bool has_rule = false;
    for (CaseKey key{.generator = find_generator(operator_key(op))}; !has_rule && key.index < 30; ++key.index) {
      const auto expected_case = generate_case(key);
      has_rule = std::ranges::any_of(expected_case->graph()->layers(), [&](LayerId id) {
        const Layer& layer = expected_case->graph()->layer(id);
        return operator_key(layer.op) == operator_key(op) && works_permuted(*expected_case->graph(), layer);
      });
    }
    if (!has_rule) without_rule.emplace_back(op.name());
  }
  EXPECT_THAT(without_rule, testing::UnorderedElementsAreArray(logical));
}

// Counts the kernels that the backend builds, and checks the form of its refusals.
class Witness final : public Backend {
 public:
  explicit Witness(std::shared_ptr<Backend> backend) : backend_(std::move(backend)) {}

  std::string name() const override { return backend_->name(); }
  Description describe() const override { return backend_->describe(); }
  Layout preferred_layout() const override { return backend_->preferred_layout(); }
  std::vector<std::shared_ptr<TensorFactory>> factories() const override { return backend_->factories(); }
  void finish() override { backend_->finish(); }

  Plan plan(const Node& node) const override {
    Plan answer = backend_->plan(node);
    EXPECT_EQ(backend_->plan(node).index(), answer.index()) << node.label << " gets two answers";
    if (auto* recipe = std::get_if<Recipe>(&answer)) {
      EXPECT_NE(recipe->implementation, "") << node.label;
      recipe->build = [this, build = recipe->build] { return ++built, build(); };
    } else {
      EXPECT_NE(std::get<Refusal>(answer).reason, "") << node.label;
    }
    return answer;
  }

  mutable int built = 0;

 private:
  std::shared_ptr<Backend> backend_;
};

class Support : public testing::TestWithParam<std::string> {};

TEST_P(Support, YesIsRightAndNoBuildsNothingForEveryOperatorAndType) {
  if (!open_target(GetParam())) GTEST_SKIP() << GetParam() << " is absent";
  const BackendSpec spec = BackendSpec::parse(GetParam());
  const auto witness = std::make_shared<Witness>(open_backends(spec).backends[0]);
  Target target(spec, make_engine_runtime({witness}, reference::evaluate, {.guard = true}));

  for (const Generator& generator : generators()) {
    for (const DType dtype : generator.dtypes.members()) {
      CaseKey key{.generator = &generator};
      while (key.dtype() != dtype) ++key.index;
      witness->built = 0;
      // An invalid instance throws here, so a refusal below is never a validation error in disguise.
      const reports::Verdict verdict = try_case(*generate_case(key), target).verdict;
      SCOPED_TRACE(key.id() + ": " + verdict_text(verdict));
      EXPECT_FALSE(reports::is_failure(verdict.status));
      if (verdict.status != Status::unsupported) continue;
      EXPECT_NE(GetParam(), "reference");
      EXPECT_NE(verdict.why, name_of(Why::other));
      EXPECT_EQ(witness->built, 0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, Support, testing::Values("reference", "onednn", "opencl"), spec_name);

}  // namespace
}  // namespace assay
