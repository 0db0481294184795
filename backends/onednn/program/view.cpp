#include "backends/onednn/program/view.h"

#include <algorithm>
#include <stdexcept>

namespace assay::onednn {
namespace {

void replace_entry(Ints& list, size_t position, const Ints& entries) {
  list.insert(list.erase(list.begin() + static_cast<int64_t>(position)), entries.begin(), entries.end());
}

}  // namespace

View View::whole(size_t storage, const TensorType& type) {
  return {.storage = storage, .dtype = type.dtype, .shape = type.shape, .strides = row_major_strides(type.shape)};
}

bool View::is_dense() const {
  const Ints dense = row_major_strides(shape);
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense[axis]) return empty();
  }
  return true;
}

View View::reshaped(const Shape& new_shape) const {
  if (!is_dense() || element_count(new_shape) != size()) {
    throw std::logic_error(text("a view of {} with strides {} cannot become {}", shape, strides, new_shape));
  }
  View result = *this;
  result.shape = new_shape;
  result.strides = row_major_strides(new_shape);
  return result;
}

View View::split(size_t axis, const Shape& extents) const {
  Ints steps = row_major_strides(extents);
  for (int64_t& step : steps) step *= strides[axis];
  View result = *this;
  replace_entry(result.shape, axis, extents);
  replace_entry(result.strides, axis, steps);
  return result;
}

View View::transposed(const Permutation& p) const {
  View result = *this;
  result.shape = permuted(shape, p);
  result.strides = permuted(strides, p);
  return result;
}

View View::as_channels_first(Layout layout) const {
  return transposed(layout_change(layout, Layout::channels_first, rank()));
}

View View::as_pixel_column(Layout layout) const {
  const Shape image = to_channels_first(shape, layout);
  const Shape column{image[0], image[1], extent_between(image, 2, rank()), 1};
  return reshaped(from_channels_first(column, layout)).as_channels_first(layout);
}

View View::broadcast_to(const Shape& target) const {
  View result = *this;
  result.shape = target;
  result.strides.insert(result.strides.begin(), target.size() - rank(), 0);
  const Shape padded = with_leading_ones(shape, target.size());
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (padded[axis] != target[axis]) result.strides[axis] = 0;
  }
  return result;
}

View View::without_repeats() const {
  View result = *this;
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (strides[axis] == 0) result.shape[axis] = 1;
  }
  return result.reshaped(result.shape);
}

View View::range(size_t axis, int64_t first, int64_t count, int64_t step) const {
  View result = *this;
  result.offset += first * strides[axis];
  result.shape[axis] = count;
  result.strides[axis] *= step;
  return result;
}

View View::at(size_t axis, int64_t index) const { return range(axis, index, 1).split(axis, {}); }

View View::at(size_t axis, Counter counter) const {
  View result = at(axis, 0);
  result.advance[static_cast<size_t>(counter)] += strides[axis];
  return result;
}

void merge_axes(std::initializer_list<View*> views) {
  const View& first = **views.begin();
  for (size_t axis = first.rank(); axis-- > 0;) {
    if (first.shape[axis] != 1) continue;
    for (View* view : views) *view = view->at(axis, 0);
  }
  for (size_t axis = first.rank(); axis-- > 1;) {
    const auto continues = [&](const View* v) { return v->strides[axis - 1] == v->strides[axis] * v->shape[axis]; };
    if (!std::all_of(views.begin(), views.end(), continues)) continue;
    for (View* view : views) {
      view->shape[axis] *= view->shape[axis - 1];
      *view = view->at(axis - 1, 0);
    }
  }
  for (View* view : views) {
    if (view->rank() == 0) *view = view->flat();
  }
}

}  // namespace assay::onednn
