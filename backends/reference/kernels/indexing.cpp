#include "backends/reference/kernels/indexing.h"

#include <algorithm>

#include "engine/ops/from_shape.h"
#include "engine/ops/rearrange.h"
#include "engine/ops/selection.h"

namespace assay::reference {
namespace {

// An index may come from a choice that was too close to call.
bool are_defined(std::span<const Integer> integers) {
  return std::all_of(integers.begin(), integers.end(), [](Integer integer) { return integer.defined; });
}

// An index that is not certain may pick other elements of the data. `first` is the offset that index 0 picks.
void allow_other_picks(const ops::Gather& op, const ops::Indexing& indexing, int64_t position, int64_t first,
                       int64_t tuple, Call& call) {
  constexpr double most_candidates = 64;
  const Bounds bounds = call.bounds(op.indices, tuple);
  const auto extent = static_cast<double>(indexing.tuple_extents[0]);
  const double low = std::max(bounds.low, -extent);
  const double high = std::min(bounds.high, extent - 1);
  if (indexing.tuple_extents.size() > 1 || high - low > most_candidates) return call.may_copy_any(0, position, op.data);
  for (auto index = static_cast<int64_t>(std::ceil(low)); index <= static_cast<int64_t>(high); ++index) {
    const auto candidate = static_cast<double>(index);
    if (call.may_hold(op.indices, tuple, {candidate, candidate}))
      call.may_also_copy(0, position, op.data, first + indexing.tuple_offset(Ints{index}, 0));
  }
}

void gather(const ops::Gather& op, Call& call) {
  const ops::Indexing indexing = op.indexing(call.inputs);
  const Ints indices = call.values[op.indices].integers();
  const std::span<const Integer> known = call.read(op.indices);
  for_each_index(indexing.shape, [&](const Ints& index, int64_t position) {
    const int64_t tuple = offset_of(index, indexing.index_strides);
    const int64_t first = offset_of(index, indexing.data_strides);
    call.copy(0, position, op.data, first + indexing.tuple_offset(indices, tuple), 1);
    if (!are_defined(known.subspan(tuple, indexing.tuple_extents.size())))
      allow_other_picks(op, indexing, position, first, tuple, call);
  });
}

void one_hot(const ops::OneHot& op, Call& call) {
  const Shape& shape = call.node.output().shape;
  const size_t axis = checked_axis(op.axis, shape.size());
  const int64_t depth = shape[axis];
  const int64_t inner = extent_between(shape, axis + 1, shape.size());
  for (int64_t position = 0; position < element_count(shape); ++position) {
    const int64_t source = position / inner / depth * inner + position % inner;
    // A double may round an index, but only one that is far outside the depth.
    const double index = std::trunc(call.values[op.indices].real(source));
    const int64_t place = position / inner % depth;
    const bool is_on = index == static_cast<double>(place) || index == static_cast<double>(place - depth);
    call.copy(0, position, op.values, is_on ? 1 : 0, 1);
    if (call.is_certain(op.indices, source)) continue;
    const auto may_pick = [&](int64_t whole) {
      // A real index is truncated.
      const double fraction = is_float(call.inputs.dtype(op.indices)) ? 1 : 0;
      const auto centre = static_cast<double>(whole);
      return call.may_hold(op.indices, source, {centre - fraction, centre + fraction});
    };
    if (is_on || may_pick(place) || may_pick(place - depth)) call.may_copy_any(0, position, op.values);
  }
}

void non_zero(const ops::NonZero& op, Call& call) {
  const Ints positions = op.positions(call.values[0]);
  const int64_t count = std::ssize(positions);
  for (int64_t i = 0; i < count; ++i) {
    const Ints index = index_at(positions[i], call.inputs.shape(0));
    for (int64_t axis = 0; axis < std::ssize(index); ++axis) call.outputs[0].set_integer(axis * count + i, index[axis]);
  }
}

void unique_slices(const ops::Unique& op, Call& call) {
  const ops::Unique::Groups groups = op.groups(call.values[0]);
  const int64_t count = std::ssize(groups.firsts);
  const int64_t inner = groups.shape[2];
  for (int64_t i = 0; inner > 0 && i < groups.shape[0] * count; ++i) {
    call.copy(op.y, i * inner, 0, (i / count * groups.shape[1] + groups.firsts[i % count]) * inner, inner);
  }
  if (call.node.has_output(op.indices)) call.outputs[op.indices] = Tensor::list(groups.firsts);
  if (call.node.has_output(op.inverse_indices)) call.outputs[op.inverse_indices] = Tensor::list(groups.of_slice);
  if (call.node.has_output(op.counts)) call.outputs[op.counts] = Tensor::list(groups.counts);
}

void non_max_suppression(const ops::NonMaxSuppression& op, Call& call) {
  call.outputs[0] = Tensor::of_integers(call.node.output(), op.select(call.inputs).indices);
}

void dropout(const ops::Dropout& op, Call& call) {
  const int64_t count = call.inputs.type(op.data).size();
  call.copy(op.output, 0, op.data, 0, count);
  call.write(op.mask, std::vector<Integer>(count, {1, true}));
}

template <class Op>
void describe_input(const Op& op, Call& call) {
  call.outputs[0] = op.result(call.inputs);
}

void constant_of_shape(const ops::ConstantOfShape& op, Call& call) {
  const Tensor element = op.element();
  const std::span<std::byte> bytes = call.outputs[0].mutable_bytes();
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = element.bytes()[i % element.bytes().size()];
}

void eye_like(const ops::EyeLike& op, Call& call) {
  for_each_index(call.node.output().shape, [&](const Ints& index, int64_t position) {
    if (index[1] - index[0] == op.k) call.outputs[0].set_integer(position, 1);
  });
}

}  // namespace

Ints scatter_positions(const ops::Scatter& op, Call& call) {
  const ops::Indexing indexing = op.indexing(call.inputs);
  const Ints indices = call.values[op.indices].integers();
  Ints positions;
  for_each_index(indexing.shape, [&](const Ints& index, int64_t /*position*/) {
    positions.push_back(offset_of(index, indexing.data_strides) +
                        indexing.tuple_offset(indices, offset_of(index, indexing.index_strides)));
  });
  return positions;
}

void leave_contested_places(const ops::Scatter& op, const Ints& positions, Call& call) {
  const bool replaces = op.reduction == ops::Scatter::Reduction::none;
  if (!are_defined(call.read(op.indices))) {
    for (int64_t position = 0; position < call.node.output().size(); ++position) {
      if (replaces) {
        call.may_also_copy(0, position, op.data, position);
        call.may_copy_any(0, position, op.updates);
      } else {
        call.leave_undefined(0, position);
      }
    }
  } else if (replaces) {
    // Of several updates to one place, any may come last.
    Ints updates(call.node.output().size());
    for (const int64_t position : positions) ++updates[position];
    for (int64_t i = 0; i < std::ssize(positions); ++i) {
      if (updates[positions[i]] > 1) call.may_also_copy(0, positions[i], op.updates, i);
    }
  }
}

void add_indexing(MovementKernels& table) {
  table.add(gather);
  table.add(one_hot);
  table.add(non_zero);
  table.add(unique_slices);
  table.add(non_max_suppression);
  table.add(dropout);
  table.add(describe_input<ops::ShapeOf>);
  table.add(describe_input<ops::Size>);
  table.add(constant_of_shape);
  table.add(eye_like);
}

}  // namespace assay::reference
