#include "backends/onednn/onednn.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "backends/reference/reference.h"
#include "engine/ops/conv.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/join.h"
#include "engine/ops/lstm.h"
#include "engine/ops/matmul.h"
#include "engine/ops/pool.h"
#include "engine/ops/slice.h"
#include "engine/ops/transpose.h"

namespace assay::onednn {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pointwise;
using testing::ThrowsMessage;

Tensor wave(const Shape& shape, DType dtype = DType::f32) {
  Tensor tensor({dtype, shape});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, is_float(dtype) ? std::sin(i + tensor.size()) : 1);
  return tensor;
}

// A node with a value for each input, of which the backend is told only the constants'.
struct Layer {
  Operator op;
  std::vector<Tensor> inputs;
  std::vector<size_t> constants;

  Node node(bool with_every_value) const {
    std::vector<std::optional<Operand>> operands;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool is_known = with_every_value || std::count(constants.begin(), constants.end(), i) > 0;
      operands.emplace_back(is_known ? Operand::of(inputs[i]) : Operand{inputs[i].type()});
    }
    return Node::of(op, Operands(operands));
  }

  Plan plan() const { return make_backend({})->plan(node(false)); }
  Recipe recipe() const { return std::get<Recipe>(plan()); }
  Refusal refusal() const { return std::get<Refusal>(plan()); }

  // Outputs start as NaN, and the kernel gets no buffer for an input that it has copied.
  std::vector<Tensor> run(const Kernel& kernel) const {
    std::vector<std::shared_ptr<Buffer>> owned;
    const auto allocate = [&](const TensorType& type) {
      return owned.emplace_back(host_memory()->allocate(type.byte_size())).get();
    };
    std::vector<Buffer*> sources;
    for (const Tensor& input : inputs) sources.emplace_back(allocate(input.type()))->write(0, input.bytes());
    for (const size_t copied : recipe().copied_inputs) sources[copied] = nullptr;
    std::vector<Tensor> outputs;
    std::vector<Buffer*> targets;
    for (const auto& type : node(false).outputs) {
      outputs.emplace_back(*type);
      targets.emplace_back(allocate(*type))->fill(0, type->byte_size(), std::byte{0xff});
    }
    kernel({sources, targets});
    for (size_t i = 0; i < outputs.size(); ++i) targets[i]->read(0, outputs[i].mutable_bytes());
    return outputs;
  }

  void expect_right(const Kernel& kernel) const {
    const std::vector<Tensor> expected = reference::evaluate(node(true));
    const std::vector<Tensor> actual = run(kernel);
    for (size_t i = 0; i < actual.size(); ++i) {
      EXPECT_THAT(actual[i].reals(), Pointwise(DoubleNear(1e-4), expected[i].reals())) << "output " << i;
    }
  }
  void expect_right() const { expect_right(recipe().build()); }
};

Layer conv_layer() { return {ops::Conv{}, {wave({1, 8, 5, 5}), wave({16, 8, 3, 3})}}; }
Layer lstm_layer(const ops::LSTM& op) { return {op, {wave({3, 2, 5}), wave({1, 16, 5}), wave({1, 16, 4})}, {1, 2}}; }

TEST(OneDnnOptions, BadValuesAreNamedWithTheGoodOnes) {
  EXPECT_THAT([] { make_backend({.isa = "mmx"}); },
              ThrowsMessage<BadInput>(AllOf(HasSubstr("mmx"), HasSubstr("sse41, avx, avx2"))));
  EXPECT_THAT([] { make_backend({.threads = 0}); }, ThrowsMessage<BadInput>(HasSubstr("threads=0")));
}

[[noreturn]] void print_kernel_under_sse41() {
  std::cerr << make_backend({.isa = "SSE41"})->describe().at("isa") << " runs " << conv_layer().recipe().implementation;
  try {
    make_backend({.isa = "avx2"});
  } catch (const BadInput& error) {
    std::cerr << "; " << error.what();
  }
  std::exit(0);
}

// In a process of its own, since the choice is for good.
TEST(OneDnnOptions, IsaPicksTheKernelsOncePerProcess) {
#ifndef __x86_64__
  GTEST_SKIP() << "isa= names x86 instruction sets";
#endif
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(print_kernel_under_sse41(), testing::ExitedWithCode(0),
              "sse41 runs convolution:jit:sse41; .*already uses sse41");
}

TEST(OneDnnPlan, RefusesWhatWouldNotBeExact) {
  const Refusal doubles = Layer{ops::add, {wave({2}, DType::f64), wave({2}, DType::f64)}}.refusal();
  EXPECT_EQ(doubles.why, Why::dtype);
  EXPECT_THAT(doubles.reason, HasSubstr("f64"));

  const Refusal integers = Layer{ops::add, {wave({2}, DType::i8), wave({2}, DType::i8)}}.refusal();
  EXPECT_EQ(integers.why, Why::dtype);
  EXPECT_THAT(integers.reason, HasSubstr("saturates"));

  const Refusal indices = Layer{ops::MaxPool{{.kernel_shape = {2}}}, {wave({1, 1, 4})}}.refusal();
  EXPECT_EQ(indices.why, Why::attribute);
  EXPECT_THAT(indices.reason, HasSubstr("Indices"));
}

TEST(OneDnnWeights, ConstantOnesAreReorderedOnceAndNotReadAgain) {
  Layer conv = conv_layer();
  conv.constants = {ops::Conv::weights};
  EXPECT_THAT(conv.recipe().copied_inputs, ElementsAre(ops::Conv::weights));
  conv.expect_right();
  EXPECT_THAT(lstm_layer({}).recipe().copied_inputs, ElementsAre(ops::LSTM::w, ops::LSTM::r));
}

TEST(OneDnnWeights, RunTimeOnesAreReorderedOnEveryRun) {
  Layer conv = conv_layer();
  EXPECT_THAT(conv.recipe().copied_inputs, IsEmpty());
  const Kernel kernel = conv.recipe().build();
  conv.expect_right(kernel);
  conv.inputs[ops::Conv::weights].set_real(0, 7);
  conv.expect_right(kernel);
}

TEST(OneDnnLstm, UsesThePrimitiveUnlessItLacksAnAttribute) {
  const Layer plain = lstm_layer({});
  EXPECT_THAT(plain.recipe().implementation, HasSubstr("rnn:"));
  plain.expect_right();

  const Layer clipped = lstm_layer({.functions = {.clip = 0.5F}});
  EXPECT_THAT(clipped.recipe().implementation, AllOf(HasSubstr("matmul:"), Not(HasSubstr("rnn:"))));
  clipped.expect_right();
}

TEST(OneDnnProduct, OfNoTermsIsItsAddend) {
  Layer{ops::MatMul{}, {wave({2, 0}), wave({0, 3})}}.expect_right();
  Layer{ops::Gemm{.alpha = 2, .beta = 3, .activation = ops::Activation{}}, {wave({2, 0}), wave({0, 3}), wave({2, 1})}}
      .expect_right();
  Layer{ops::Conv{}, {wave({1, 0, 4}), wave({2, 0, 3}), wave({2})}}.expect_right();
}

TEST(OneDnnProduct, KeepsTheParametersOfTwoLinearStepsApart) {
  using Kind = ops::Activation::Kind;
  for (const Kind kind : {Kind::affine, Kind::hard_sigmoid, Kind::scaled_tanh}) {
    const ops::Activation activation{kind, 0.2F, 0.5F};
    Layer{ops::Gemm{.alpha = 2, .activation = activation}, {wave({4, 8}), wave({8, 16})}, {1}}.expect_right();
    Layer{ops::Conv{.activation = activation}, conv_layer().inputs}.expect_right();
  }
}

TEST(OneDnnMovement, TakesCopiesThatNoSingleReorderCan) {
  Layer{ops::Transpose{}, {wave(Shape(14, 2))}}.expect_right();
  Layer{ops::Stack{1}, std::vector(4, wave({20001}))}.expect_right();
  Layer{ops::Slice{},
        {wave({2, 16}), Tensor::list({0}), Tensor::list({16}), Tensor::list({1}), Tensor::list({3})},
        {1, 2, 3, 4}}
      .expect_right();
}

TEST(OneDnn, RunsAKernelAfterTheThreadThatBuiltItHasEnded) {
  // oneDNN gives this convolution a scratchpad for its unfolded image.
  const Layer conv{ops::Conv{}, {wave({1, 3, 12, 12}), wave({4, 3, 3, 3})}};
  Kernel kernel;
  std::thread([&] { kernel = conv.recipe().build(); }).join();
  conv.expect_right(kernel);
}

}  // namespace
}  // namespace assay::onednn
