#include "engine/ops/indexing.h"

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/pointwise.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/rearrange.h"

// No primitive takes indices, so these layers loop over them and run a primitive on each slice that they name.
namespace assay::onednn {
namespace {

// The slice that one tuple names, in the data and in the gathered tensor or the updates.
using SliceSteps = std::function<void(const View& in_data, const View& in_other)>;

void for_each_tuple(Program& program, const ops::Indexing& indexing, View data, View other, const SliceSteps& steps) {
  if (other.empty()) return;
  data.shape = other.shape;
  data.strides = indexing.data_strides;
  Shape tuples = other.shape;
  for (size_t axis = 0; axis < tuples.size(); ++axis) {
    if (indexing.index_strides[axis] == 0) {
      tuples[axis] = 1;
    } else {
      data.shape[axis] = other.shape[axis] = 1;
    }
  }
  data.advance = {1, 0};
  other.advance = {0, 1};

  const auto each_tuple = [indexing, tuples, strides = other.strides](const Ints& indices, const Pass& pass) {
    for_each_index(tuples, [&](const Ints& index, int64_t /*position*/) {
      const int64_t named = indexing.tuple_offset(indices, offset_of(index, indexing.index_strides));
      pass({offset_of(index, indexing.data_strides) + named, offset_of(index, strides)});
    });
  };
  program.loop(each_tuple, program.input(ops::Gather::indices), [&] { steps(data, other); });
}

void plan_gather(const ops::Gather& op, const Node& node, Program& program) {
  const View data = program.input(op.data);
  for_each_tuple(program, op.indexing(node.inputs), data, program.output(),
                 [&](const View& from, const View& to) { copy(program, from, to); });
}

void plan_scatter(const ops::Scatter& op, const Node& node, Program& program) {
  const ops::Indexing indexing = op.indexing(node.inputs);
  if (op.reduction == ops::Scatter::Reduction::mean) throw Unsupported(Why::attribute, "oneDNN's binary has no mean");
  if (indexing.tuple_extents.empty()) throw Unsupported(Why::shape, "tuples of 0 indices cannot drive a loop");
  // In the order of Reduction, after `none`.
  constexpr std::array algorithms{Algorithm::binary_add, Algorithm::binary_mul, Algorithm::binary_max,
                                  Algorithm::binary_min};
  const bool reduces = op.reduction != ops::Scatter::Reduction::none;
  const bool compares =
      op.reduction == ops::Scatter::Reduction::larger || op.reduction == ops::Scatter::Reduction::smaller;
  const auto operand = [&](size_t port) {
    if (!reduces) return program.input(port);
    return compares ? program.comparable_input(port) : program.real_input(port);
  };
  const View data = operand(op.data);
  const View updates = operand(op.updates);
  const View y = reduces ? program.real_output() : program.output();
  copy(program, data, y);
  for_each_tuple(program, indexing, y, updates, [&](const View& to, const View& from) {
    if (!reduces) return copy(program, from, to);
    const View held = to.reshaped({to.size()});
    binary(program, algorithms.at(static_cast<size_t>(op.reduction) - 1), held, from.reshaped(held.shape), held);
  });
}

void plan_one_hot(const ops::OneHot& op, const Node& node, Program& program) {
  const DType index_dtype = node.inputs.dtype(op.indices);
  if (is_float(index_dtype)) throw Unsupported(Why::dtype, text("indices of {} cannot drive a loop", index_dtype));
  const View y = program.output();
  const View values = program.input(op.values);
  if (y.empty()) return;
  copy(program, values.at(0, 0), y);

  const size_t axis = checked_axis(op.axis, y.rank());
  const int64_t lowest = is_signed_integer(index_dtype) ? -y.shape[axis] : 0;
  const auto each_one = [lowest, depth = y.shape[axis], inner = y.strides[axis]](const Ints& indices,
                                                                                 const Pass& pass) {
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      if (indices[i] < lowest || indices[i] >= depth) continue;
      pass({(i / inner * depth + (indices[i] + depth) % depth) * inner + i % inner});
    }
  };
  program.loop(each_one, program.input(op.indices),
               [&] { copy(program, values.at(0, 1), y.flat().at(0, Counter::first)); });
}

// Each pass copies one place of all the matrices.
void plan_trilu(const ops::Trilu& op, const Node& node, Program& program) {
  const View x = program.input(op.data);
  const View y = program.output();
  if (y.empty()) return;
  fill(program, y, 0);

  const int64_t columns = y.shape.back();
  const int64_t area = y.shape.end()[-2] * columns;
  const auto each_kept = [upper = op.upper, columns, area](const Ints& given, const Pass& pass) {
    const int64_t k = given.empty() ? 0 : given[0];
    for (int64_t place = 0; place < area; ++place) {
      const int64_t diagonal = place % columns - place / columns;
      if (upper ? diagonal >= k : diagonal <= k) pass({place});
    }
  };
  const auto one_place = [&](const View& view) { return view.reshaped({y.size() / area, area}).at(1, Counter::first); };
  program.loop(each_kept, node.inputs.has(op.k) ? std::optional(program.input(op.k)) : std::nullopt,
               [&] { copy(program, one_place(x), one_place(y)); });
}

void plan_dropout(const ops::Dropout& op, const Node& node, Program& program) {
  copy(program, program.input(op.data), program.output());
  if (node.has_output(op.mask)) fill(program, program.output(op.mask), 1);
}

template <class Op>
void plan_description(const Op& op, const Node& node, Program& program) {
  copy(program, program.literal(op.result(node.inputs)), program.output());
}

void plan_constant_of_shape(const ops::ConstantOfShape& op, const Node&, Program& program) {
  copy(program, program.literal(op.element()), program.output());
}

void plan_eye_like(const ops::EyeLike& op, const Node&, Program& program) {
  const View y = program.output();
  const ops::EyeLike::Diagonal ones = op.diagonal(y.shape);
  fill(program, y, 0);
  fill(program, y.flat().range(0, ones.first, ones.count, ones.step), 1);
}

}  // namespace

void add_indexing(Planners& planners) {
  planners.add(plan_gather);
  planners.add(plan_scatter);
  planners.add(plan_one_hot);
  planners.add(plan_trilu);
  planners.add(plan_dropout);
  planners.add(plan_description<ops::ShapeOf>);
  planners.add(plan_description<ops::Size>);
  planners.add(plan_constant_of_shape);
  planners.add(plan_eye_like);
}

}  // namespace assay::onednn
