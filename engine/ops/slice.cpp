#include "engine/ops/slice.h"

#include <algorithm>

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

constexpr Rule list_lengths{"list_lengths", "starts, ends, axes and steps are lists of one length"};
constexpr Rule step_nonzero{"step_nonzero", "No step is 0"};

Ints sliced_axes(const Operands& inputs) {
  const Ints axes =
      inputs.has(Slice::axes) ? inputs.integers(Slice::axes) : identity_permutation(inputs.type(Slice::starts).size());
  return checked_axes(axes, inputs.rank(Slice::data));
}

}  // namespace

const Schema& Slice::schema() const {
  static const Schema schema{
      .name = "Slice",
      .rule_prefix = "slice",
      .inputs = {{"data", dtypes::all},
                 Port{"starts", dtypes::indices}.decides_shape().holds(Role::per_axis),
                 Port{"ends", {}, starts}.decides_shape().holds(Role::per_axis),
                 Port{"axes", {}, starts}.optional().decides_shape().holds(Role::axes),
                 Port{"steps", {}, starts}.optional().decides_shape().holds(Role::steps)},
      .outputs = {{"output"}},
      .rules = {rules::rank, rules::axis_range, rules::repeated_axis_undefined, list_lengths, step_nonzero},
      .history = {{10, history::AttributeToInput{"starts", starts}},
                  {10, history::AttributeToInput{"ends", ends}},
                  {10, history::AttributeToInput{"axes", axes}}}};
  return schema;
}

Slice::Window Slice::window(const Operands& inputs) {
  const Shape& shape = inputs.shape(data);
  Window window{Ints(shape.size(), 0), Ints(shape.size(), 1), shape};
  const Ints listed = sliced_axes(inputs);
  for (int64_t i = 0; i < std::ssize(listed); ++i) {
    const int64_t axis = listed[i];
    const int64_t extent = shape[axis];
    int64_t step = inputs.has(steps) ? inputs.value(steps).integer(i) : 1;
    require(step != 0, step_nonzero, "the step on axis {} is 0", axis);
    if (extent == 0) continue;

    // Any longer step also takes one element, and this one cannot overflow.
    step = std::clamp(step, -extent, extent);
    const auto from_front = [&](size_t input) {
      const int64_t index = inputs.value(input).integer(i);
      return index < 0 ? index + extent : index;
    };
    const int64_t highest = step > 0 ? extent : extent - 1;
    const int64_t start = std::clamp<int64_t>(from_front(starts), 0, highest);
    const int64_t end = std::clamp<int64_t>(from_front(ends), step > 0 ? 0 : -1, highest);
    window.first[axis] = start;
    window.step[axis] = step;
    window.shape[axis] = std::max<int64_t>(0, step > 0 ? ceil_div(end - start, step) : ceil_div(start - end, -step));
  }
  return window;
}

TensorTypes Slice::infer(const Operands& inputs) const {
  require_rank("starts", inputs.shape(starts), 1, 1);
  for (const size_t list : {ends, axes, steps}) {
    if (inputs.has(list)) require_shape(schema().input(list).name, inputs, list, inputs.shape(starts), list_lengths);
  }
  return {{inputs.dtype(data), window(inputs).shape}};
}

void Slice::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  if (is_identity(query.held[data])) return;
  choice.replaced_inputs[axes] =
      Tensor::of_integers(query.inputs.type(starts), physical_axes(sliced_axes(query.inputs), query.held[data]));
}

}  // namespace assay::ops
