#include "engine/ops/pool.h"

#include "engine/graph/export.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

bool is_valid(const ops::Window& window, int64_t batch, int64_t extent) {
  try {
    ops::MaxPool{window}.infer(Operands({Operand{{DType::f32, {batch, 1, extent}}}}));
    return true;
  } catch (const RuleViolation&) {
    return false;
  }
}

bool each_window_has_a_tap_inside(const ops::Window& window, int64_t extent) {
  const int64_t span = (window.kernel_shape[0] - 1) * window.dilations[0] + 1;
  bool has_window = false;
  for (int64_t start = -window.pads[0]; start + span <= extent + window.pads[1]; start += window.strides[0]) {
    bool hits = false;
    for (int64_t tap = start; tap < start + span; tap += window.dilations[0]) hits = hits || (tap >= 0 && tap < extent);
    if (!hits) return false;
    has_window = true;
  }
  return has_window;
}

TEST(Pool, IsValidExactlyIfEachWindowHasATapInTheInput) {
  for_each_index({5, 4, 7, 6, 6, 6}, [](const Ints& at, int64_t /*position*/) {
    const ops::Window window{
        .kernel_shape = {at[1] + 1}, .strides = {at[2] + 1}, .dilations = {at[3] + 2}, .pads = {3 * at[4], 2 * at[5]}};
    EXPECT_EQ(is_valid(window, 1, at[0]), each_window_has_a_tap_inside(window, at[0])) << printable(at);
  });
}

TEST(Pool, ValidatesATrillionWindowsAtOnce) {
  constexpr int64_t extent = int64_t{1} << 40;
  ops::Window window{.kernel_shape = {2}, .dilations = {extent + 1}, .pads = {extent + 1, 0}};
  EXPECT_TRUE(is_valid(window, 0, extent));
  window.pads[1] = 2;
  EXPECT_FALSE(is_valid(window, 0, extent));
}

TEST(Pool, WalksOnlyTheInputOfAHugeWindowAndRefusesOneThatOverflows) {
  const auto mean_with = [](const Ints& kernel) {
    TestGraph g;
    const ops::AveragePool pool{.window = {.auto_pad = ops::Window::AutoPad::same_lower, .kernel_shape = kernel}};
    g.expose({g.add(pool, {g.given(floats({1, 1, 1, 2}, {1, 2}))})});
    return g.session().run(g.values);
  };
  expect_near(mean_with({4, int64_t{1} << 50}), {floats({1, 1, 1, 2}, {1.5, 1.5})}, 0);
  EXPECT_THAT(error_of<InvalidGraph>([&] { mean_with({4, INT64_MAX / 2}); }),
              HasSubstr("[average_pool.size_overflow]"));
}

TEST(Pool, NeedsOpset22ToLeaveOutAWindowThatStartsInThePadding) {
  const auto opset_for = [](int64_t extent) {
    TestGraph g;
    const ops::MaxPool pool{.window = {.kernel_shape = {4}, .strides = {4}, .pads = {2, 2}}, .ceil_mode = true};
    g.expose({g.add(pool, {g.variable({1, 1, extent})})});
    return export_graph(g.graph()).opsets.at("");
  };
  EXPECT_EQ(opset_for(1), 22);
  EXPECT_EQ(opset_for(3), 21);
}

}  // namespace
}  // namespace assay
