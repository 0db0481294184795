#include "backends/reference/kernels/indexing.h"

#include <algorithm>

#include "engine/ops/from_shape.h"
#include "engine/ops/rearrange.h"

namespace assay::reference {
namespace {

// An index may come from a choice that was too close to call.
bool are_defined(std::span<const Integer> integers) {
  return std::all_of(integers.begin(), integers.end(), [](Integer integer) { return integer.defined; });
}

void gather(const ops::Gather& op, Call& call) {
  const ops::Indexing indexing = op.indexing(call.inputs);
  const Ints indices = call.values[op.indices].integers();
  const std::span<const Integer> known = call.read(op.indices);
  for_each_index(indexing.shape, [&](const Ints& index, int64_t position) {
    const int64_t tuple = offset_of(index, indexing.index_strides);
    call.copy(0, position, op.data, offset_of(index, indexing.data_strides) + indexing.tuple_offset(indices, tuple), 1);
    if (!are_defined(known.subspan(tuple, indexing.tuple_extents.size()))) call.leave_undefined(0, position);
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
    if (!call.is_certain(op.indices, source)) call.leave_undefined(0, position);
  }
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
  const ops::Indexing indexing = op.matching_gather().indexing(call.inputs);
  const Ints indices = call.values[op.indices].integers();
  Ints positions;
  for_each_index(indexing.shape, [&](const Ints& index, int64_t /*position*/) {
    positions.push_back(offset_of(index, indexing.data_strides) +
                        indexing.tuple_offset(indices, offset_of(index, indexing.index_strides)));
  });
  return positions;
}

void leave_contested_places(const ops::Scatter& op, const Ints& positions, Call& call) {
  const bool are_known = are_defined(call.read(op.indices));
  if (are_known && op.reduction != ops::Scatter::Reduction::none) return;
  Ints updates(call.node.output().size());
  for (const int64_t position : positions) ++updates[position];
  for (int64_t position = 0; position < std::ssize(updates); ++position) {
    if (!are_known || updates[position] > 1) call.leave_undefined(0, position);
  }
}

void add_indexing(MovementKernels& table) {
  table.add(gather);
  table.add(one_hot);
  table.add(dropout);
  table.add(describe_input<ops::ShapeOf>);
  table.add(describe_input<ops::Size>);
  table.add(constant_of_shape);
  table.add(eye_like);
}

}  // namespace assay::reference
