#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "engine/ops/join.h"
#include "engine/ops/rearrange.h"
#include "engine/ops/reshape.h"
#include "engine/ops/reverse_sequence.h"
#include "engine/ops/slice.h"
#include "engine/ops/transpose.h"

namespace assay::onednn {
namespace {

template <class Op>
void plan_same_bytes(const Op&, const Node&, Program& program) {
  copy(program, program.input(0).flat(), program.output().flat());
}

template <class Op>
void plan_strided(const Op& op, const Node& node, Program& program) {
  View x = program.input(0);
  const ops::StridedRead read = op.strided_read(node.inputs);
  x.shape = read.shape;
  x.strides = read.strides;
  copy(program, x, program.output().reshaped(read.shape));
}

void plan_transpose(const ops::Transpose& op, const Node&, Program& program) {
  const View x = program.input(0);
  copy(program, x.transposed(op.permutation(x.rank())), program.output());
}

void plan_concat(const ops::Concat& op, const Node& node, Program& program) {
  const View whole = program.output();
  const size_t axis = checked_axis(op.axis, whole.rank());
  int64_t first = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const View part = program.input(i);
    copy(program, part, whole.range(axis, first, part.shape[axis]));
    first += part.shape[axis];
  }
}

void plan_stack(const ops::Stack& op, const Node& node, Program& program) {
  const View whole = program.output();
  const size_t axis = checked_axis(op.axis, whole.rank());
  for (int64_t i = 0; i < std::ssize(node.inputs); ++i) copy(program, program.input(i), whole.at(axis, i));
}

void plan_split(const ops::Split& op, const Node& node, Program& program) {
  const View whole = program.input(0);
  const size_t axis = checked_axis(op.axis, whole.rank());
  const TensorTypes parts = op.infer(node.inputs);  // The node lacks those that nothing reads.
  int64_t first = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (node.has_output(i)) copy(program, whole.range(axis, first, parts[i].shape[axis]), program.output(i));
    first += parts[i].shape[axis];
  }
}

void plan_slice(const ops::Slice&, const Node& node, Program& program) {
  const ops::Slice::Window window = ops::Slice::window(node.inputs);
  View taken = program.input(ops::Slice::data);
  const View y = program.output();
  std::vector<size_t> reversed_axes;
  for (size_t axis = 0; axis < y.rank(); ++axis) {
    const int64_t stride = window.step[axis];
    const int64_t last = window.first[axis] + (y.shape[axis] - 1) * stride;
    taken = taken.range(axis, std::min(window.first[axis], last), y.shape[axis], std::abs(stride));
    if (stride < 0 && y.shape[axis] > 1) reversed_axes.push_back(axis);
  }
  if (reversed_axes.empty()) return copy(program, taken, y);

  for (const size_t axis : reversed_axes) {
    const View next = axis == reversed_axes.back() ? y : program.temporary(y.shape, y.dtype);
    copy_reversed(program, taken, next, axis);
    taken = next;
  }
}

void plan_reverse_sequence(const ops::ReverseSequence& op, const Node&, Program& program) {
  const View x = program.input(ops::ReverseSequence::data);
  Permutation time_major = identity_permutation(x.rank());
  std::swap(time_major[0], time_major[op.time_axis]);
  reverse_sequences(program, x.transposed(time_major), program.output().transposed(time_major),
                    program.input(ops::ReverseSequence::lengths));
}

}  // namespace

void add_movement(Planners& planners) {
  planners.add(plan_same_bytes<ops::Identity>);
  planners.add(plan_same_bytes<ops::Reshape>);
  planners.add(plan_same_bytes<ops::Squeeze>);
  planners.add(plan_same_bytes<ops::Unsqueeze>);
  planners.add(plan_same_bytes<ops::Flatten>);
  planners.add(plan_strided<ops::Expand>);
  planners.add(plan_strided<ops::Tile>);
  planners.add(plan_strided<ops::DepthToSpace>);
  planners.add(plan_strided<ops::SpaceToDepth>);
  planners.add(plan_transpose);
  planners.add(plan_concat);
  planners.add(plan_stack);
  planners.add(plan_split);
  planners.add(plan_slice);
  planners.add(plan_reverse_sequence);
}

}  // namespace assay::onednn
