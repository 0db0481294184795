#include "engine/ops/indexing.h"

#include <algorithm>

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

using Reduction = ops::Scatter::Reduction;

DType draw_index_dtype(Draw& draw) { return draw.percent(35) ? DType::i32 : DType::i64; }

DType draw_tuple_dtype(LayerBuilder& s) { return s.takes_newest_form(15) ? DType::i32 : DType::i64; }

Reduction draw_reduction(LayerBuilder& s) {
  if (s.dtype != DType::boolean && s.takes_newest_form(12)) return Reduction::mean;
  return static_cast<Reduction>(s.draw.weighted({44, 20, 12, 12, 12}));
}

// Makes indices from places that are not negative, and in half of the layers spells some from the end. `extents`
// are those of the axes in a tuple.
template <class DrawPlaces>
OutputSlot add_indices(LayerBuilder& s, const TensorType& type, const Ints& extents, DrawPlaces draw_places) {
  const bool counts_back = s.draw.percent(50);
  Samples samples;
  for (Tensor& sample : samples) {
    Ints places = draw_places();
    for (size_t i = 0; i < places.size() && counts_back; ++i) {
      if (s.draft.random().between(0, 1) == 1) places[i] -= extents[i % extents.size()];
    }
    sample = Tensor::of_integers(type, places);
  }
  return s.parameter(std::move(samples));
}

// Places may repeat. The two ends of an axis get an extra share, which a long axis would otherwise never give them.
OutputSlot any_indices(LayerBuilder& s, const TensorType& type, const Ints& extents) {
  Random& random = s.draft.random();
  return add_indices(s, type, extents, [&] {
    Ints places(type.size());
    for (size_t i = 0; i < places.size(); ++i) {
      const int64_t last = extents[i % extents.size()] - 1;
      places[i] = random.between(0, 7) == 0 ? random.between(0, 1) * last : random.between(0, last);
    }
    return places;
  });
}

Ints distinct_places(Random& random, int64_t count, int64_t extent) {
  Ints places = identity_permutation(extent);
  for (int64_t i = 0; i < count; ++i) std::swap(places[i], places[random.between(i, extent - 1)]);
  places.resize(count);
  return places;
}

// The shape of a batch of at most `most` lookups. Where there is nothing to look up, it is empty.
Shape draw_lookups(LayerBuilder& s, size_t rank, int64_t most) {
  Shape shape(rank);
  int64_t room = std::max<int64_t>(most, 1);
  for (int64_t& extent : shape) {
    const bool is_long = s.size != SizeClass::tiny && s.draw.percent(35);
    extent =
        std::min(room, is_long ? s.draw.one_of<int64_t>({8, 15, 16, 17, 33, 65, 257, 1025}) : s.draw.between(1, 4));
    room /= extent;
  }
  if (most == 0 || (s.size == SizeClass::empty && rank > 0 && s.draw.percent(40))) {
    shape.resize(std::max<size_t>(rank, 1));
    shape[s.draw.index(shape.size())] = 0;
  }
  return shape;
}

// How many lookups keep the result small, when they choose among `choices` slices of the data.
int64_t most_lookups(const LayerBuilder& s, const Shape& data, int64_t choices) {
  if (choices == 0) return 0;
  return std::max<int64_t>(1, (s.is_in_graph() ? 512 : 8192) / std::max<int64_t>(1, element_count(data) / choices));
}

void gather(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(1, 5)), s.bits());
  const Shape& shape = s.shape(data);
  const int64_t axis = s.draw.axis(shape.size());
  const int64_t extent = shape[checked_axis(axis, shape.size())];
  const size_t rank = s.draw.weighted({20, 45, 28, 7});
  const TensorType type{draw_index_dtype(s.draw), draw_lookups(s, rank, most_lookups(s, shape, extent))};
  s.emit(ops::Gather{ops::Gather::Function::slices, axis}, {data, any_indices(s, type, {extent})});
}

// For GatherElements and ScatterElements: off the axis, usually the data's extents, and sometimes less.
TensorType draw_element_indices(LayerBuilder& s, const Shape& data, size_t axis, int64_t most_along_axis) {
  TensorType type{draw_index_dtype(s.draw), data};
  const bool is_smaller = s.draw.percent(30);
  for (int64_t& extent : type.shape) {
    if (is_smaller && extent > 1) extent = s.draw.between(1, extent);
  }
  type.shape[axis] = s.draw.percent(30) ? data[axis] : draw_lookups(s, 1, most_along_axis)[0];
  return type;
}

void gather_elements(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(1, 5)), s.bits());
  const Shape& shape = s.shape(data);
  const size_t axis = s.draw.index(shape.size());
  const TensorType type = draw_element_indices(s, shape, axis, most_lookups(s, shape, shape[axis]));
  const ops::Gather op{ops::Gather::Function::elements, s.draw.spelling_of(static_cast<int64_t>(axis), shape.size())};
  s.emit(op, {data, any_indices(s, type, {shape[axis]})});
}

void gather_nd(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(1, 5)), s.bits());
  const Shape& shape = s.shape(data);
  const int64_t batch_dims = s.draw.percent(45) ? s.draw.between(0, std::ssize(shape) - 1) : 0;
  const int64_t length = s.draw.between(1, std::ssize(shape) - batch_dims);
  const Ints extents(shape.begin() + batch_dims, shape.begin() + batch_dims + length);

  const size_t rank = s.draw.weighted({20, 55, 25});
  Shape index_shape = draw_lookups(s, rank, most_lookups(s, shape, element_count(extents)));
  index_shape.insert(index_shape.begin(), shape.begin(), shape.begin() + batch_dims);
  index_shape.push_back(length);
  const TensorType type{draw_tuple_dtype(s), index_shape};
  s.emit(ops::Gather{.function = ops::Gather::Function::tuples, .batch_dims = batch_dims},
         {data, any_indices(s, type, extents)});
}

// What the two scatters share.
struct Scattering {
  Reduction reduction;
  Values values;
  OutputSlot data;

  explicit Scattering(LayerBuilder& s)
      : reduction(draw_reduction(s)), values(draw_values(s)), data(s.data(s.extents(s.rank(1, 5)), values)) {}

  bool may_repeat() const { return reduction != Reduction::none; }

  // Without a reduction no place may be named twice. With one, a few times each keeps sums and products in range.
  int64_t most_updates(const LayerBuilder& s, int64_t choices) const {
    return std::min(most_lookups(s, s.shape(data), choices), may_repeat() ? 4 * choices : choices);
  }

  Values draw_values(LayerBuilder& s) const {
    if (reduction == Reduction::none) return s.bits();
    if (reduction != Reduction::times) return s.numbers();
    return is_float(s.dtype) ? Values::magnitudes(0.5, 2) : Values::whole(-1, 2);
  }
};

void scatter_elements(LayerBuilder& s) {
  const Scattering scattering(s);
  const Shape& shape = s.shape(scattering.data);
  const size_t axis = s.draw.index(shape.size());
  const TensorType type = draw_element_indices(s, shape, axis, scattering.most_updates(s, shape[axis]));

  const auto distinct_along_axis = [&] {
    Ints places(type.size());
    const int64_t step = row_major_strides(type.shape)[axis];
    for_each_index(type.shape, [&](const Ints& index, int64_t first) {
      if (index[axis] != 0) return;
      const Ints line = distinct_places(s.draft.random(), type.shape[axis], shape[axis]);
      for (int64_t i = 0; i < std::ssize(line); ++i) places[first + i * step] = line[i];
    });
    return places;
  };
  const OutputSlot indices = scattering.may_repeat() ? any_indices(s, type, {shape[axis]})
                                                     : add_indices(s, type, {shape[axis]}, distinct_along_axis);
  const ops::Scatter op{ops::Scatter::Function::elements, s.draw.spelling_of(static_cast<int64_t>(axis), shape.size()),
                        scattering.reduction};
  s.emit(op, {scattering.data, indices, s.operand(type.shape, scattering.values)});
}

void scatter_nd(LayerBuilder& s) {
  const Scattering scattering(s);
  const Shape& shape = s.shape(scattering.data);
  const int64_t length = s.takes_newest_form(5) ? 0 : s.draw.between(1, std::ssize(shape));
  const Ints extents(shape.begin(), shape.begin() + length);
  const size_t rank = s.draw.weighted({15, 60, 25});
  const Shape lookups = draw_lookups(s, rank, scattering.most_updates(s, element_count(extents)));
  TensorType type{draw_tuple_dtype(s), lookups};
  type.shape.push_back(length);

  const auto distinct_tuples = [&] {
    Ints places;
    for (const int64_t slice : distinct_places(s.draft.random(), element_count(lookups), element_count(extents))) {
      for (const int64_t place : index_at(slice, extents)) places.push_back(place);
    }
    return places;
  };
  const OutputSlot indices =
      scattering.may_repeat() ? any_indices(s, type, extents) : add_indices(s, type, extents, distinct_tuples);
  Shape updates = lookups;
  updates.insert(updates.end(), shape.begin() + length, shape.end());
  s.emit(ops::Scatter{.function = ops::Scatter::Function::tuples, .reduction = scattering.reduction},
         {scattering.data, indices, s.operand(updates, scattering.values)});
}

void one_hot(LayerBuilder& s) {
  const auto draw_dtype = [&](size_t input) {
    if (s.draw.percent(65)) return DType::i64;
    return s.draw.one_of(ops::OneHot{}.schema().input(input).dtypes.members());
  };
  Shape shape = s.extents(s.rank(1, 5));
  const size_t rank = shape.size();
  const auto axis = static_cast<int64_t>(s.draw.percent(40) ? rank - 1 : s.draw.index(rank));
  const int64_t depth = std::max<int64_t>(shape[axis], 1);
  shape.erase(shape.begin() + axis);

  // A type that is too narrow for these wraps or rounds them, which makes other valid indices.
  const int64_t margin = s.draw.percent(40) ? 2 : 0;
  const int64_t lowest = s.draw.percent(50) ? -depth - margin : 0;
  const DType index_dtype = depth > 2000 ? DType::i64 : draw_dtype(ops::OneHot::indices);
  const double high = static_cast<double>(depth + margin) - 0.5;
  const Values places = is_float(index_dtype) && s.draw.percent(50) ? Values::uniform(static_cast<double>(lowest), high)
                                                                    : Values::whole(lowest, depth - 1 + margin);
  const OutputSlot indices = s.draft.feed(s.draft.sample({index_dtype, shape}, places));

  const DType depth_dtype = depth > 100 ? DType::i64 : draw_dtype(ops::OneHot::depth);
  const Tensor count = Tensor::of_integers({depth_dtype, s.draw.percent(70) ? Shape{} : Shape{1}}, {depth});
  const OutputSlot classes = s.draw.percent(85) ? s.draft.constant(count) : s.draft.feed({count, count}, true);
  const Tensor zero_and_one = Tensor::of_integers({s.dtype, {2}}, {0, 1});
  const OutputSlot values = s.draw.percent(40) ? s.parameter({zero_and_one, zero_and_one}) : s.parameter({2}, s.bits());
  s.emit(ops::OneHot{s.draw.spelling_of(axis, rank)}, {indices, classes, values});
}

}  // namespace

Generators indexing_generators() {
  return {{"Gather", gather, {}, 150},
          {"GatherElements", gather_elements, {}, 100},
          {"GatherND", gather_nd, {}, 100},
          {"ScatterElements", scatter_elements, {}, 120},
          {"ScatterND", scatter_nd, {}, 120},
          {"OneHot", one_hot, ops::OneHot{}.schema().input(ops::OneHot::values).dtypes, 80}};
}

}  // namespace assay
