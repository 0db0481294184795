#include "conformance/case/description.h"
#include "conformance/case/edits.h"
#include "conformance/case/random.h"
#include "conformance/tests/fixtures.h"
#include "conformance/triage/shrink/fingerprint.h"
#include "conformance/triage/shrink/shrinker.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

using Gate = std::function<bool(const Model&, std::span<const Tensor> inputs)>;

// The reference, but its first output is wrong in the runs that pass the gate.
class GatedRuntime : public Runtime {
 public:
  explicit GatedRuntime(Gate gate) : gate_(std::move(gate)) {}

  RuntimeInfo info() const override { return {"gated"}; }
  std::unique_ptr<PreparedModel> prepare(std::string_view onnx, std::span<const Tensor> inputs) override {
    return std::make_unique<Prepared>(reference_->prepare(onnx, inputs), parse_model(onnx), gate_);
  }

 private:
  struct Prepared : PreparedModel {
    Prepared(std::unique_ptr<PreparedModel> prepared, Model parsed, Gate test)
        : right(std::move(prepared)), model(std::move(parsed)), gate(std::move(test)) {}

    Tensors run(std::span<const Tensor> inputs, std::byte poison) override {
      Tensors outputs = right->run(inputs, poison);
      if (gate(model, inputs) && outputs.at(0).size() > 0)
        outputs[0].set_real(0, std::abs(outputs[0].real(0)) < 50 ? 100 : 0);
      return outputs;
    }

    std::unique_ptr<PreparedModel> right;
    Model model;
    Gate gate;
  };

  Gate gate_;
  std::unique_ptr<Runtime> reference_ = open_runtime(BackendSpec::parse("reference"));
};

Target gated_target(Gate gate) {
  return {BackendSpec::parse("reference"), std::make_unique<GatedRuntime>(std::move(gate))};
}

bool always(const Model& /*model*/, std::span<const Tensor> /*inputs*/) { return true; }

Gate has_attribute(const std::string& name) {
  return [=](const Model& model, std::span<const Tensor> /*inputs*/) {
    return model.nodes.at(0).attributes.contains(name);
  };
}

Tensor ramp(const Shape& shape) {
  Tensor tensor(TensorType{DType::f32, shape});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, 0.37 * static_cast<double>(i % 11) - 1.3);
  return tensor;
}

// The last node's first output is the model's.
Case case_with(std::vector<Model::Node> nodes, const std::vector<std::pair<std::string, Shape>>& inputs) {
  const std::string output = nodes.back().outputs.at(0);
  Case made{.model = Model{.opsets = {{"", canonical_opset}}, .outputs = {{output}}, .nodes = std::move(nodes)},
            .data = {DataSet{}}};
  for (const auto& [name, shape] : inputs) add_input(made, name, {ramp(shape)});
  declare_outputs(made);
  return made;
}

Model::Node node_of(const std::string& op, Strings inputs, const std::string& output, Attributes attributes = {}) {
  return {.op_type = op, .inputs = std::move(inputs), .outputs = {output}, .attributes = std::move(attributes)};
}

// None if the case does not fail.
std::optional<Case> shrunk(const Case& start, const Gate& gate) {
  Target target = gated_target(gate);
  const std::optional<shrink::Symptom> symptom = shrink::observe(start, target);
  if (!symptom || !symptom->verdict.failed_with(reports::Failure::value)) return std::nullopt;
  shrink::Shrinker shrinker({start, *symptom}, target);
  shrinker.finish();
  return shrinker.smallest();
}

std::string shrunk_model(const Case& start, const Gate& gate) {
  return describe_model(*shrunk(start, gate).value().model);
}

TEST(Shrinker, ItsResultIsValidStillFailsIsNoLargerAndIsTheSameEachTime) {
  for (const char* op : {"Conv", "Gemm", "Slice", "Pad", "Concat", "ReduceSum", "Gather", "GRU"}) {
    int failures = 0;
    for (int64_t index = 0; index < 40 && failures < 2; ++index) {
      const std::unique_ptr<ExpectedCase> expected_case =
          generate_case({.generator = find_generator(op), .index = index});
      if (expected_case->source().dtype != DType::f32 || shrink::largest_tensor(*expected_case->graph()) > 1000)
        continue;
      SCOPED_TRACE(expected_case->source().id);
      const Case start = shrink::shrinkable_case(*expected_case);
      const std::optional<Case> smallest = shrunk(start, always);
      if (!smallest) continue;
      ++failures;
      EXPECT_FALSE(examine(*smallest).violation);
      Target target = gated_target(always);
      EXPECT_TRUE(try_case(ExpectedCase(*smallest), target).verdict.failed_with(reports::Failure::value));
      // An empty tensor may have been filled.
      EXPECT_LE(shrink::elements_in(*smallest), std::max<int64_t>(shrink::elements_in(start), 1));
      const Case again = shrunk(start, always).value();
      EXPECT_EQ(*again.model.bytes(), *smallest->model.bytes());
      EXPECT_EQ(again.data.at(0).inputs, smallest->data.at(0).inputs);
    }
    EXPECT_EQ(failures, 2) << op;
  }
}

// The bug is there in about two of three cases, by their bytes, so the shrinker takes all sorts of paths.
TEST(Shrinker, EachMoveLeadsToAValidAndSimplerCaseThatFailsAlike) {
  const auto is_wrong = [](const Model& model, auto /*inputs*/) { return mix(0, serialize_model(model)) % 3 != 0; };
  int moves = 0;
  for (const char* op : {"Conv", "Gemm", "Slice", "Pad", "Resize", "ReduceSum", "Gather", "MaxPool", "Where", "RNN"}) {
    for (int64_t index = 0; index < 8; ++index) {
      const std::unique_ptr<ExpectedCase> made = generate_case({.generator = find_generator(op), .index = index});
      if (shrink::largest_tensor(*made->graph()) > 300) continue;
      SCOPED_TRACE(made->source().id);
      const Case start = shrink::shrinkable_case(*made);
      Target target = gated_target(is_wrong);
      const shrink::Symptom first = shrink::observe(start, target).value();
      if (!first.verdict.failed_with(reports::Failure::value)) continue;

      std::optional<shrink::Shrinker> shrinker;
      shrink::Complexity before = shrink::complexity_of(start);
      uint64_t place = shrink::fingerprint(start);
      const auto observe = [&](const Case& candidate) {
        const shrink::Complexity now = shrink::complexity_of(shrinker->smallest());
        if (std::exchange(place, shrink::fingerprint(shrinker->smallest())) !=
            shrink::fingerprint(shrinker->smallest())) {
          ++moves;
          EXPECT_TRUE(now < before);
          EXPECT_TRUE(shrink::is_like(shrinker->failing().symptom, first, {}));
        }
        before = now;
        EXPECT_FALSE(examine(candidate).violation);
        return shrink::observe(candidate, target);
      };
      shrinker.emplace(shrink::Failing{start, first}, observe, 200);
      shrinker->finish();
      EXPECT_TRUE(shrink::complexity_of(shrinker->smallest()) <= shrink::complexity_of(start));
    }
  }
  EXPECT_GT(moves, 100);
}

TEST(Shrinker, ItsResultCannotBeShrunkFurther) {
  const Case gemm = case_with({node_of("Gemm", {"a", "b", "c"}, "y", {{"transB", int64_t{1}}, {"alpha", 3.0F}})},
                              {{"a", {5, 7}}, {"b", {6, 7}}, {"c", {5, 6}}});
  const Case once = shrunk(gemm, has_attribute("alpha")).value();
  EXPECT_EQ(shrink::fingerprint(shrunk(once, has_attribute("alpha")).value()), shrink::fingerprint(once));
}

TEST(Shrinker, LowersTheSizesOfALongIdiomAndBypassesWhatItDoesNotNeed) {
  std::vector<Model::Node> nodes{node_of("Neg", {"x"}, "t0")};
  for (int i = 1; i <= 20; ++i) {
    const std::string before = text("t{}", i - 1);
    nodes.push_back(i == 10 ? node_of("Relu", {before}, "t10")
                            : node_of("Add", {before, text("b{}", i % 3)}, text("t{}", i)));
  }
  const Case idiom = case_with(nodes, {{"x", {2, 7, 24}}, {"b0", {24}}, {"b1", {24}}, {"b2", {7, 24}}});
  // It needs all the additions, in one piece.
  const auto is_whole = [](const Model& model, auto /*inputs*/) {
    return std::ranges::count(model.nodes, "Add", &Model::Node::op_type) == 19 && model.outputs.size() == 1;
  };
  const Case smallest = shrunk(idiom, is_whole).value();
  EXPECT_EQ(smallest.ops(), Strings{"Add"});
  EXPECT_EQ(shrink::elements_in(smallest), 1);
}

TEST(Shrinker, KeepsOnlyTheWrongNodeOfAGraph) {
  const Case graph =
      case_with({node_of("Add", {"a", "b"}, "c"), node_of("Neg", {"c"}, "d"), node_of("Abs", {"d"}, "e")},
                {{"a", {3, 4}}, {"b", {4}}});
  const auto has_neg = [](const Model& model, auto /*inputs*/) {
    return std::ranges::count(model.nodes, "Neg", &Model::Node::op_type) > 0;
  };
  EXPECT_EQ(shrunk_model(graph, has_neg), "Neg(X f32[1])");
}

TEST(Shrinker, FindsAThresholdOfSize) {
  const auto is_long = [](const Model& /*model*/, std::span<const Tensor> inputs) { return inputs[0].size() > 22; };
  EXPECT_EQ(shrunk_model(case_with({node_of("Neg", {"x"}, "y")}, {{"x", {1, 100}}}), is_long), "Neg(X f32[23])");
}

TEST(Shrinker, LowersTheExtentsThatMustAgreeTogether) {
  const Case gemm = case_with({node_of("Gemm", {"a", "b", "c"}, "y", {{"transB", int64_t{1}}, {"alpha", 3.0F}})},
                              {{"a", {5, 7}}, {"b", {6, 7}}, {"c", {5, 6}}});
  const auto transposes = [](const Model& model, auto /*inputs*/) {
    const Attributes& attributes = model.nodes.at(0).attributes;
    return attributes.contains("transB") && attributes.at("transB") == AttributeValue(int64_t{1});
  };
  EXPECT_EQ(shrunk_model(gemm, transposes), "Gemm(A f32[1,1], B f32[1,1]) transB=1");
}

TEST(Shrinker, GivesWeightsTheShapesThatTheRulesExpect) {
  const Case lstm = case_with(
      {node_of("LSTM", {"x", "w", "r", "b"}, "y", {{"hidden_size", int64_t{5}}, {"direction", "bidirectional"}})},
      {{"x", {3, 2, 6}}, {"w", {2, 20, 6}}, {"r", {2, 20, 5}}, {"b", {2, 40}}});
  EXPECT_THAT(shrunk_model(lstm, has_attribute("direction")),
              testing::StartsWith("LSTM(X f32[1,1,1], W f32[1,4,1], R f32[1,4,1]) direction="));
  EXPECT_EQ(shrunk(lstm, has_attribute("direction")).value().model->nodes[0].attributes.at("direction"),
            AttributeValue("reverse"));
}

TEST(Shrinker, CountsANewAxisFromTheFrontOfTheOutput) {
  Case unsqueeze = case_with({node_of("Neg", {"x"}, "y")}, {{"x", {2, 3}}});
  unsqueeze.model.edit().nodes = {node_of("Unsqueeze", {"x", "axes"}, "y")};
  set_given(unsqueeze, "axes", Tensor::list({-1}));
  const std::optional<Case> plain = shrink::varied(unsqueeze, shrink::sign_variations(unsqueeze).at(0), 100);
  EXPECT_EQ(find_given(plain.value(), "axes")->integers(), Ints{2});
}

TEST(Shrinker, KeepsASymbolicDimensionOnlyIfTheFailureNeedsIt) {
  Case symbolic = case_with({node_of("Neg", {"x"}, "y")}, {{"x", {4, 5}}});
  symbolic.model.edit().inputs[0].type.dimensions.value()[1] = {.symbol = "N"};
  const auto is_symbolic = [](const Model& model, auto /*inputs*/) { return !model.inputs.at(0).type.fixed(); };
  EXPECT_EQ(shrunk_model(symbolic, is_symbolic), "Neg(X f32[N])");
  EXPECT_EQ(shrunk_model(symbolic, always), "Neg(X f32[1])");
}

TEST(Shrinker, KeepsTheValueThatTheFailureNeeds) {
  Case start = case_with({node_of("Neg", {"x"}, "y")}, {{"x", {6}}});
  change_given(start, "x", [](Tensor& value, size_t /*set*/) { value.set_real(0, -0.0); });
  const auto starts_with_negative_zero = [](const Model& /*model*/, std::span<const Tensor> inputs) {
    return inputs[0].real(0) == 0 && std::signbit(inputs[0].real(0));
  };
  const Case smallest = shrunk(start, starts_with_negative_zero).value();
  EXPECT_EQ(shrink::elements_in(smallest), 1);
  EXPECT_TRUE(shrink::traits_of(smallest).contains({Trait::Kind::negative_zeros}));
}

TEST(Shrinker, NoStepLeadsToACaseWithTheSameFingerprint) {
  const Case start =
      case_with({node_of("Gemm", {"a", "b", "c"}, "y", {{"alpha", 3.0F}})}, {{"a", {2, 3}}, {"b", {3, 4}}, {"c", {4}}});
  for (const auto kind : {shrink::operand_variations, shrink::attribute_variations, shrink::constant_variations,
                          shrink::value_variations}) {
    ASSERT_FALSE(kind(start).empty());
    for (const shrink::Variation& step : kind(start)) {
      EXPECT_NE(shrink::fingerprint(shrink::varied(start, step, 100).value()), shrink::fingerprint(start))
          << step.change;
    }
  }
}

}  // namespace
}  // namespace assay
