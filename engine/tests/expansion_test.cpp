#include "engine/ops/catalog.h"
#include "engine/ops/swish.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

// The reference's kernels, but none for these operators.
class Lacking final : public Backend {
 public:
  explicit Lacking(Strings lacked) : lacked_(std::move(lacked)) {}
  std::string name() const override { return "lacking"; }
  Description describe() const override { return {}; }

  Plan plan(const Node& node) const override {
    if (std::ranges::count(lacked_, node.op.name()) > 0) return refuse(Why::op, "no kernel for {}", node.op.name());
    Recipe recipe = std::get<Recipe>(reference::make_backend()->plan(node));
    recipe.build = [this, name = operator_key(node.op), build = recipe.build] {
      return built.push_back(name), build();
    };
    return recipe;
  }

  mutable Strings built;

 private:
  Strings lacked_;
};

class OnlyAnExpansion : public testing::Test {
 protected:
  OnlyAnExpansion() { g.expose({g.add(ops::Swish{0.5F}, {g.variable({2, 3})})}); }

  void expect_swish(const Backends& backends) {
    const Tensor y = g.session({}, backends).run(g.values).at(0);
    for (int64_t i = 0; i < 6; ++i) {
      const double x = g.values[0].real(i);
      EXPECT_NEAR(y.real(i), x / (1 + std::exp(-x / 2)), 1e-6);
    }
  }

  TestGraph g;
};

TEST_F(OnlyAnExpansion, IsTheReference) { expect_swish({reference::make_backend()}); }

TEST_F(OnlyAnExpansion, RunsOnTheKernelsOfTheFirstBackendThatHasItsParts) {
  const auto backend = std::make_shared<Lacking>(Strings{"Swish"});
  expect_swish({backend});
  EXPECT_THAT(std::exchange(backend->built, {}), testing::ElementsAre("Mul", "Sigmoid", "Mul"));
  expect_swish({backend, reference::make_backend()});
  EXPECT_THAT(backend->built, testing::ElementsAre("Mul", "Sigmoid", "Mul"));
}

TEST_F(OnlyAnExpansion, IsRefusedForThePartThatABackendLacks) {
  const auto backend = std::make_shared<Lacking>(Strings{"Swish", "Sigmoid"});
  EXPECT_THAT(error_of<Unsupported>([&] { g.session({}, {backend}); }), testing::HasSubstr("no kernel for Sigmoid"));
}

TEST_F(OnlyAnExpansion, DoesNotHideThatABackendsOwnKernelDeclines) {
  EXPECT_THAT(error_of<Unsupported>([&] { g.session({}, {fake("own", {"Swish"})}); }),
              testing::HasSubstr("dislikes Swish"));
}

}  // namespace
}  // namespace assay
