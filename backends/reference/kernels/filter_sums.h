#pragma once

#include <functional>
#include <map>
#include <utility>

#include "backends/reference/kernels/products.h"
#include "backends/reference/kernels/taps.h"

namespace assay::reference {

// Where a convolution's operands lie. The steps of the filters count among their Factors.
struct FilterLayout {
  int64_t batch;
  int64_t groups;
  int64_t channels;  // Of the input, in each group.
  int64_t filters;   // In each group.
  int64_t item_stride;
  int64_t channel_stride;
  int64_t group_step;
  int64_t filter_step;
  int64_t tap_step;
};

// The sums of a convolution. Output pixels that use the same taps of the filters are the rows of one matrix product,
// so each waits for others like it.
template <class T>
class FilterSums {
 public:
  struct Place {
    int64_t item;
    int64_t group;
    int64_t channel;
    int64_t pixel;
  };
  using Write = std::function<void(const Place&, Sum<T>&)>;

  FilterSums(Elements<T> x, const Factors<T>& weights, FilterLayout layout, Write write)
      : x_(x), weights_(weights), layout_(layout), write_(std::move(write)) {}

  void add_pixel(int64_t pixel, std::span<const Tap> taps) {
    pieces_.clear();
    for (const Tap& tap : taps) pieces_.push_back(tap.kernel * layout_.tap_step);
    Waiting& waiting = waiting_[pieces_];
    waiting.pixels.push_back(pixel);
    for (const Tap& tap : taps) waiting.inputs.push_back(tap.input);
    if (std::ssize(waiting.pixels) >= rows_at_once(std::ssize(taps) * layout_.channels))
      multiply(pieces_, std::exchange(waiting, {}));
    if (waiting_.size() > most_kinds) finish();
  }

  void finish() {
    for (const auto& [pieces, waiting] : std::exchange(waiting_, {})) multiply(pieces, waiting);
  }

 private:
  static constexpr size_t most_kinds = 128;

  struct Waiting {
    Ints pixels;
    Ints inputs;  // Of each pixel, for each tap.
  };

  void multiply(const Ints& pieces, const Waiting& waiting) const {
    const int64_t pixels = std::ssize(waiting.pixels);
    const int64_t taps = std::ssize(pieces);
    for (int64_t group = 0; group < layout_.groups; ++group) {
      const auto append_row = [&](std::vector<T>& to, int64_t row) {
        const int64_t first = row / pixels * layout_.item_stride + group * layout_.channels * layout_.channel_stride;
        for (const int64_t input : std::span(waiting.inputs).subspan(row % pixels * taps, taps))
          append_from(to, x_, first + input, layout_.channels, layout_.channel_stride);
      };
      const Columns filters{group * layout_.group_step, layout_.filters, layout_.filter_step, layout_.channels, pieces};
      multiply_rows(layout_.batch * pixels, append_row, weights_, filters, [&](int64_t row, int64_t m, Sum<T>& sum) {
        write_({row / pixels, group, group * layout_.filters + m, waiting.pixels[row % pixels]}, sum);
      });
    }
  }

  Elements<T> x_;
  const Factors<T>& weights_;
  FilterLayout layout_;
  Write write_;
  Ints pieces_;
  std::map<Ints, Waiting> waiting_;  // By their pieces.
};

}  // namespace assay::reference
