#include "backends/reference/kernels/movement.h"

#include <algorithm>

#include "backends/reference/kernels/elementwise.h"
#include "backends/reference/kernels/indexing.h"
#include "backends/reference/kernels/random_draw.h"
#include "engine/ops/fold.h"
#include "engine/ops/join.h"
#include "engine/ops/pad.h"
#include "engine/ops/rearrange.h"
#include "engine/ops/reshape.h"
#include "engine/ops/reverse_sequence.h"
#include "engine/ops/slice.h"
#include "engine/ops/space_batch.h"
#include "engine/ops/transpose.h"

namespace assay::reference {
namespace {

// Fills output 0 from input 0. `locate` turns an output index into an input index in place, and returns false for
// padding, which is the scalar input `filler` if that is there, and else zero. Both indices are channels first.
template <class Locate>
void gather(Call& call, Locate locate, size_t filler = SIZE_MAX, Layout layout = Layout::channels_first) {
  const Shape& shape = call.node.output().shape;
  const Ints to_strides = channels_first_strides(shape, layout);
  const Ints from_strides = channels_first_strides(call.inputs.shape(0), layout);
  Ints source;
  for_each_index(to_channels_first(shape, layout), [&](const Ints& index, int64_t /*position*/) {
    source = index;
    if (locate(source)) {
      call.copy(0, offset_of(index, to_strides), 0, offset_of(source, from_strides), 1);
    } else if (call.inputs.has(filler)) {
      call.copy(0, offset_of(index, to_strides), filler, 0, 1);
    }
  });
}

template <class Op>
void keep_bytes(const Op& /*op*/, Call& call) {
  call.copy(0, 0, 0, 0, call.inputs.type(0).size());
}

// Stack is this too: its inputs are what Concat would take with a 1 at the new axis.
template <class Op>
void join(const Op& op, Call& call) {
  const Shape& shape = call.node.output().shape;
  const size_t axis = checked_axis(op.axis, shape.size());
  int64_t to = 0;
  for (int64_t outer = 0; outer < extent_between(shape, 0, axis); ++outer) {
    for (size_t input = 0; input < call.inputs.size(); ++input) {
      const int64_t run = extent_between(call.inputs.shape(input), axis, call.inputs.rank(input));
      call.copy(0, to, input, outer * run, run);
      to += run;
    }
  }
}

void split(const ops::Split& op, Call& call) {
  const Shape& shape = call.inputs.shape(0);
  const size_t axis = checked_axis(op.axis, shape.size());
  int64_t from = 0;
  for (int64_t outer = 0; outer < extent_between(shape, 0, axis); ++outer) {
    for (size_t output = 0; output < call.outputs.size(); ++output) {
      const int64_t run = extent_between(call.node.output(output).shape, axis, shape.size());
      call.copy(output, outer * run, 0, from, run);
      from += run;
    }
  }
}

void transpose(const ops::Transpose& op, Call& call) {
  const Ints strides = permuted(row_major_strides(call.inputs.shape(0)), op.permutation(call.inputs.rank(0)));
  for_each_index(call.node.output().shape,
                 [&](const Ints& index, int64_t position) { call.copy(0, position, 0, offset_of(index, strides), 1); });
}

void slice(const ops::Slice& /*op*/, Call& call) {
  const ops::Slice::Window window = ops::Slice::window(call.inputs);
  gather(call, [&](Ints& index) {
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] = window.first[axis] + index[axis] * window.step[axis];
    return true;
  });
}

int64_t modulo(int64_t a, int64_t b) { return (a % b + b) % b; }

// The element, among `extent`, that stands at position i outside them.
int64_t repeated(ops::Pad::Mode mode, int64_t i, int64_t extent) {
  if (mode == ops::Pad::Mode::wrap) return modulo(i, extent);
  if (mode == ops::Pad::Mode::edge || extent == 1) return std::clamp<int64_t>(i, 0, extent - 1);
  const int64_t period = 2 * (extent - 1);
  return std::min(modulo(i, period), period - modulo(i, period));
}

void pad(const ops::Pad& op, Call& call) {
  const ops::Pad::Amounts amounts = ops::Pad::amounts(call.inputs);
  const Ints pads = call.inputs.integers(ops::Pad::pads);
  const bool crops_last = op.mode != ops::Pad::Mode::constant &&
                          std::any_of(pads.begin(), pads.end(), [](int64_t amount) { return amount < 0; }) &&
                          call.takes_alternative(Convention::pad_crop_first);
  const auto cropped_first = [&](int64_t amount) { return crops_last ? 0 : std::max<int64_t>(0, -amount); };
  const auto locate = [&](Ints& index) {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const int64_t cropped = cropped_first(amounts.before[axis]);
      const int64_t kept = call.inputs.shape(0)[axis] - cropped - cropped_first(amounts.after[axis]);
      int64_t i = index[axis] - amounts.before[axis] - cropped;
      if (i < 0 || i >= kept) {
        if (op.mode == ops::Pad::Mode::constant) return false;
        i = repeated(op.mode, i, kept);
      }
      index[axis] = cropped + i;
    }
    return true;
  };
  gather(call, locate, ops::Pad::constant_value);
}

void space_to_batch(const ops::SpaceToBatchNd& op, Call& call) {
  const Shape image = to_channels_first(call.inputs.shape(0), op.data_layout);
  const auto locate = [&](Ints& index) {
    int64_t place_in_block = index[0] / image[0];
    index[0] %= image[0];
    for (size_t i = op.block_shape.size(); i-- > 0;) {
      const int64_t block = op.block_shape[i];
      index[i + 2] = index[i + 2] * block + place_in_block % block - op.before(i);
      place_in_block /= block;
      if (index[i + 2] < 0 || index[i + 2] >= image[i + 2]) return false;
    }
    return true;
  };
  gather(call, locate, ops::SpaceToBatchNd::pad_value, op.data_layout);
}

void batch_to_space(const ops::BatchToSpaceNd& op, Call& call) {
  const int64_t batch = call.node.output().shape[0];
  const auto locate = [&](Ints& index) {
    int64_t place_in_block = 0;
    for (size_t i = 0; i < op.block_shape.size(); ++i) {
      const int64_t block = op.block_shape[i];
      const int64_t uncropped = index[i + 2] + op.before(i);
      place_in_block = place_in_block * block + uncropped % block;
      index[i + 2] = uncropped / block;
    }
    index[0] += place_in_block * batch;
    return true;
  };
  gather(call, locate, SIZE_MAX, op.data_layout);
}

void reverse_sequence(const ops::ReverseSequence& op, Call& call) {
  gather(call, [&](Ints& index) {
    const int64_t length = call.values[ops::ReverseSequence::lengths].integer(index[op.batch_axis]);
    if (index[op.time_axis] < length) index[op.time_axis] = length - 1 - index[op.time_axis];
    return true;
  });
}

// Expand is this too: an axis that it broadcasts has one element to repeat.
template <class Op>
void repeat(const Op& /*op*/, Call& call) {
  const Shape& shape = call.inputs.shape(0);
  gather(call, [&](Ints& index) {
    index.erase(index.begin(), index.end() - std::ssize(shape));
    for (size_t axis = 0; axis < shape.size(); ++axis) index[axis] %= shape[axis];
    return true;
  });
}

void depth_to_space(const ops::DepthToSpace& op, Call& call) {
  const int64_t channels = to_channels_first(call.node.output().shape, op.data_layout)[1];
  const auto locate = [&](Ints& index) {
    const int64_t place_in_block = index[2] % op.block * op.block + index[3] % op.block;
    const int64_t channel = op.mode == ops::DepthToSpace::Mode::channel_last
                                ? place_in_block * channels + index[1]
                                : index[1] * op.block * op.block + place_in_block;
    index = {index[0], channel, index[2] / op.block, index[3] / op.block};
    return true;
  };
  gather(call, locate, SIZE_MAX, op.data_layout);
}

void space_to_depth(const ops::SpaceToDepth& op, Call& call) {
  const int64_t channels = to_channels_first(call.inputs.shape(0), op.data_layout)[1];
  const auto locate = [&](Ints& index) {
    const bool is_channel_last = op.mode == ops::SpaceToDepth::Mode::channel_last;
    const int64_t area = op.block * op.block;
    const int64_t place_in_block = is_channel_last ? index[1] / channels : index[1] % area;
    const int64_t channel = is_channel_last ? index[1] % channels : index[1] / area;
    index = {index[0], channel, index[2] * op.block + place_in_block / op.block,
             index[3] * op.block + place_in_block % op.block};
    return true;
  };
  gather(call, locate, SIZE_MAX, op.data_layout);
}

void trilu(const ops::Trilu& op, Call& call) {
  const int64_t k = call.inputs.has(op.k) ? call.values[op.k].integer(0) : 0;
  gather(call, [&](const Ints& index) {
    const int64_t diagonal = index.back() - index.end()[-2];
    return op.upper ? diagonal >= k : diagonal <= k;
  });
}

void bit_cast(const ops::BitCast& op, Call& call) {
  const Tensor& x = call.values[0];
  if (op.to == x.dtype()) return call.copy(0, 0, 0, 0, x.size());
  call.outputs[0] = Tensor(call.node.output(), x.bytes());
  for (int64_t i = 0; i < x.size(); ++i) {
    const bool is_no_bool = op.to == DType::boolean && call.outputs[0].integer(i) > 1;
    if (is_no_bool || !call.is_certain(0, i)) call.leave_undefined(0, i);
  }
}

void max_unpool(const ops::MaxUnpool& op, Call& call) {
  const std::span<const Integer> indices = call.read(op.indices);
  const int64_t size = call.node.output().size();
  Ints sources(size, -1);
  for (int64_t from = 0; from < std::ssize(indices); ++from) {
    const auto to = static_cast<int64_t>(indices[from].value);
    call.copy(0, to, op.x, from, 1);
    sources[to] = from;
  }
  // ONNX does not say which of two elements with one index wins. An uncertain index may leave its place empty.
  for (int64_t from = 0; from < std::ssize(indices); ++from) {
    if (!indices[from].defined) call.may_also_be(0, static_cast<int64_t>(indices[from].value), 0);
    const auto [low, high] = bounds_of(indices[from]);
    const auto last = static_cast<int64_t>(std::min(high, static_cast<double>(size - 1)));
    for (auto to = static_cast<int64_t>(std::max(low, 0.0)); to <= last; ++to) {
      if (sources[to] != from) call.may_also_copy(0, to, op.x, from);
    }
  }
}

}  // namespace

const MovementKernels& movement_kernels() {
  static const MovementKernels kernels = [] {
    MovementKernels table;
    table.add(keep_bytes<ops::Identity>);
    table.add(keep_bytes<ops::Reshape>);
    table.add(keep_bytes<ops::Squeeze>);
    table.add(keep_bytes<ops::Unsqueeze>);
    table.add(keep_bytes<ops::Flatten>);
    table.add(join<ops::Concat>);
    table.add(join<ops::Stack>);
    table.add(split);
    table.add(transpose);
    table.add(slice);
    table.add(pad);
    table.add(space_to_batch);
    table.add(batch_to_space);
    table.add(reverse_sequence);
    table.add(where);
    table.add(repeat<ops::Expand>);
    table.add(repeat<ops::Tile>);
    table.add(depth_to_space);
    table.add(space_to_depth);
    table.add(trilu);
    table.add(random_draw);
    table.add(max_unpool);
    table.add(bit_cast);
    add_indexing(table);
    return table;
  }();
  return kernels;
}

}  // namespace assay::reference
