#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "backends/reference/reference.h"
#include "engine/graph/builder.h"
#include "engine/ops/elementwise.h"
#include "engine/session/session.h"

namespace assay {

using Tensors = std::vector<Tensor>;
using Slots = GraphBuilder::Slots;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

inline constexpr ops::Unary relu{ops::Unary::Function::relu};
inline constexpr ops::Unary sigmoid{ops::Unary::Function::sigmoid};

inline void PrintTo(const Tensor& tensor, std::ostream* out) {
  *out << printable(tensor.type());
  for (int64_t i = 0; i < std::min<int64_t>(tensor.size(), 24); ++i) *out << ' ' << tensor.element_text(i);
}

inline Tensor floats(const Shape& shape, const std::vector<double>& values) {
  return Tensor::of_reals({DType::f32, shape}, values);
}

// The message of the error of that type.
template <class Expected>
std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline size_t count_layers(const Graph& graph, std::string_view op) {
  const std::vector<LayerId> ids = graph.layers();
  return std::count_if(ids.begin(), ids.end(), [&](LayerId id) { return graph.layer(id).op.name() == op; });
}

inline void expect_near(const Tensors& found, const Tensors& expected, double tolerance) {
  ASSERT_EQ(found.size(), expected.size());
  for (size_t k = 0; k < found.size(); ++k) {
    ASSERT_EQ(printable(found[k].type()), printable(expected[k].type()));
    for (int64_t i = 0; i < found[k].size(); ++i) {
      ASSERT_NEAR(found[k].real(i), expected[k].real(i), tolerance) << "output " << k << ", element " << i;
    }
  }
}

// A graph under construction, with a value for each input.
class TestGraph : public GraphBuilder {
 public:
  TestGraph() : TestGraph(std::make_unique<Graph>()) {}

  // Values in [-1, 1], other ones on each call.
  Tensor varied(const Shape& shape, DType dtype = DType::f32) {
    Tensor tensor({dtype, shape});
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, std::sin(1.7 * ++drawn_));
    return tensor;
  }
  OutputSlot given(const Tensor& value) {
    values.push_back(value);
    return input(text("x{}", values.size() - 1), value.type());
  }
  OutputSlot variable(const Shape& shape) { return given(varied(shape)); }
  OutputSlot weights(const Shape& shape) { return constant(varied(shape)); }
  void expose(const Slots& slots) {
    for (const OutputSlot slot : slots) output(text("y{}", exposed_++), slot);
  }

  Session session(const SessionOptions& options = {}, Backends backends = {reference::make_backend()}) const {
    Session compiled(graph(), std::move(backends), reference::evaluate, options);
    compiled.compile(values);
    return compiled;
  }
  // Each layer as it was written.
  Tensors run_plainly() const {
    return session({.lstm = SessionOptions::Lstm::fused,
                    .fold_constants = false,
                    .fuse = false,
                    .infer_layouts = false,
                    .reuse_memory = false})
        .run(values);
  }

  Tensors values;

 private:
  explicit TestGraph(std::unique_ptr<Graph> graph) : GraphBuilder(*graph), owned_(std::move(graph)) {}

  std::unique_ptr<Graph> owned_;
  int drawn_ = 0;
  int exposed_ = 0;
};

// Host memory under other traits.
class FakeMemory final : public TensorFactory {
 public:
  explicit FakeMemory(Traits traits) : traits_(std::move(traits)) {}

  const Traits& traits() const override { return traits_; }
  std::shared_ptr<Buffer> allocate(size_t size) override {
    allocated += size;
    return host_memory()->allocate(size);
  }
  std::shared_ptr<Buffer> import_buffer(std::shared_ptr<Buffer> source) override {
    return host_memory()->import_buffer(source);
  }

  size_t allocated = 0;

 private:
  Traits traits_;
};

// The reference's kernels, with the refusals, layout, memory and faults that a test asks for.
class FakeBackend final : public Backend {
 public:
  explicit FakeBackend(std::string name = "fake", const Strings& refused = {}) : name_(std::move(name)) {
    refuses = [refused](const Node& node) { return std::count(refused.begin(), refused.end(), node.op.name()) > 0; };
  }

  std::string name() const override { return name_; }
  Description describe() const override { return {{"version", name_ + " 1"}}; }
  Layout preferred_layout() const override { return layout; }
  std::vector<std::shared_ptr<TensorFactory>> factories() const override { return memory; }

  Plan plan(const Node& node) const override {
    if (refuses(node)) return refuse(Why::attribute, "{} dislikes {}", name_, node.op.name());
    Recipe recipe = std::get<Recipe>(reference::make_backend()->plan(node));
    recipe.implementation = text("{}:{}", name_, node.op.name());
    if (!copies_constants) recipe.copied_inputs.clear();
    recipe.build = [this, build = recipe.build]() -> Kernel {
      ++kernels_built;
      return [this, kernel = build()](const Buffers& buffers) {
        queue_.emplace_back([this, kernel, buffers] { launch(kernel, buffers); });
      };
    };
    return recipe;
  }

  // Kernels run here and no sooner, so a missing wait gives wrong values.
  void finish() override {
    for (const auto& work : std::exchange(queue_, {})) work();
  }

  std::function<bool(const Node&)> refuses;
  std::function<void(const Kernel&, const Buffers&)> launch = [](const Kernel& kernel, const Buffers& buffers) {
    kernel(buffers);
  };
  Layout layout = Layout::channels_first;
  std::vector<std::shared_ptr<TensorFactory>> memory{host_memory()};
  bool copies_constants = false;
  mutable int kernels_built = 0;

 private:
  std::string name_;
  mutable std::vector<std::function<void()>> queue_;
};

inline std::shared_ptr<FakeBackend> fake(std::string name = "fake", const Strings& refused = {}) {
  return std::make_shared<FakeBackend>(std::move(name), refused);
}

}  // namespace assay
