#include "backends/onednn/primitives/copy.h"

namespace assay::onednn {
namespace {

// Only generated code moves f32 untouched. The plain loops scale it, which turns -0 into +0 and quiets a NaN.
bool try_copy_as_f32(Program& program, View from, View to) {
  merge_axes({&from, &to});
  if (to.rank() > DNNL_MAX_NDIMS) return false;
  const Memory source = plain(from);
  const Memory target = plain(to);
  const dnnl::reorder::primitive_desc reorder = describe_reorder(source.desc, target.desc);
  if (!std::string_view(reorder.impl_info_str()).starts_with("jit")) return false;
  program.add({reorder, {{DNNL_ARG_FROM, source}}, {{DNNL_ARG_TO, target}}});
  return true;
}

void copy_bytes(Program& program, View from, View to) {
  merge_axes({&from, &to});
  if (to.rank() <= DNNL_MAX_NDIMS) return program.reorder(plain(from), plain(to));
  for (int64_t i = 0; i < to.shape[0]; ++i) copy_bytes(program, from.at(0, i), to.at(0, i));
}

// A copy that oneDNN cannot make in one piece is made in two: the places before `place` on `axis`, and the rest.
struct Cut {
  size_t axis;
  int64_t place;
};

// oneDNN wants room for a whole stride behind the last place on an axis, which every third of 16 columns lacks.
std::optional<Cut> cut_overhang(const View& from) {
  for (size_t inner = 0; inner < from.rank(); ++inner) {
    for (const int64_t room : from.strides) {
      const bool overhangs = from.strides[inner] < room && from.shape[inner] * from.strides[inner] > room;
      if (overhangs) return Cut{inner, from.shape[inner] - 1};
    }
  }
  return std::nullopt;
}

// oneDNN 3.13 can die of SIGFPE when it scatters one row about as long as the L1 cache, unless 16 divides its length.
std::optional<Cut> cut_long_scatter(const View& to) {
  constexpr int64_t block = 16;
  constexpr int64_t always_safe = 1024;
  const int64_t length = to.size();
  if (to.rank() > 1 || to.is_dense() || length <= always_safe || length % block == 0) return std::nullopt;
  return Cut{0, length / block * block};
}

// Of `to`, the places from `first` on, each from its mirror image in `from`.
void mirror_places(Program& program, const View& from, const View& to, size_t axis, int64_t first) {
  const int64_t extent = to.shape[axis];
  for (int64_t i = first; i < extent; ++i) copy(program, from.at(axis, extent - 1 - i), to.at(axis, i));
}

}  // namespace

View in_words(View view, DType word) {
  const auto count = static_cast<int64_t>(size_of(view.dtype) / size_of(word));
  for (int64_t& stride : view.strides) stride *= count;
  for (int64_t& step : view.advance) step *= count;
  view.offset *= count;
  view.dtype = word;
  view.shape.push_back(count);
  view.strides.push_back(1);
  return view;
}

void copy(Program& program, const View& from, const View& to) {
  if (to.empty()) return;
  View source = from.broadcast_to(to.shape);
  View target = to;
  merge_axes({&source, &target});
  for (const std::optional<Cut>& cut : {cut_overhang(source), cut_long_scatter(target)}) {
    if (!cut) continue;
    const int64_t rest = target.shape[cut->axis] - cut->place;
    copy(program, source.range(cut->axis, 0, cut->place), target.range(cut->axis, 0, cut->place));
    return copy(program, source.range(cut->axis, cut->place, rest), target.range(cut->axis, cut->place, rest));
  }

  const bool has_words = size_of(to.dtype) % size_of(DType::f32) == 0;
  if (has_words && try_copy_as_f32(program, in_words(source, DType::f32), in_words(target, DType::f32))) return;
  copy_bytes(program, in_words(source, DType::u8), in_words(target, DType::u8));
}

// oneDNN has no negative strides, so each place on the axis takes a reorder. A long axis is cut into groups, and the
// places within all groups are reversed at once, then the groups: that needs only a logarithmic number.
void copy_reversed(Program& program, const View& from, const View& to, size_t axis) {
  constexpr int64_t group = 8;
  if (to.empty()) return;
  const int64_t extent = to.shape[axis];
  const int64_t groups = extent < 2 * group ? 0 : extent / group;
  const int64_t grouped = groups * group;
  mirror_places(program, from, to, axis, grouped);
  if (groups == 0) return;

  const View source = from.range(axis, extent - grouped, grouped).split(axis, {groups, group});
  const View halfway = program.temporary(source.shape, source.dtype);
  mirror_places(program, source, halfway, axis + 1, 0);
  copy_reversed(program, halfway, to.range(axis, 0, grouped).split(axis, {groups, group}), axis);
}

void fill(Program& program, const View& to, double value) { copy(program, program.scalar(value, to.dtype), to); }

View dense(Program& program, const View& view) {
  if (view.is_dense()) return view.reshaped(view.shape);
  View result = program.temporary(view.shape, view.dtype);
  copy(program, view, result);
  return result;
}

void reverse_sequences(Program& program, const View& from, const View& to, const View& lengths) {
  constexpr Counter item = Counter::first;
  constexpr Counter source_step = Counter::second;
  constexpr Counter target_step = Counter::third;
  const auto each_row = [steps = to.shape[0]](const Ints& length, const Pass& pass) {
    for (int64_t b = 0; b < std::ssize(length); ++b) {
      for (int64_t t = 0; t < steps; ++t) pass({b, t < length[b] ? length[b] - 1 - t : t, t});
    }
  };
  program.loop(each_row, lengths,
               [&] { copy(program, from.at(0, source_step).at(0, item), to.at(0, target_step).at(0, item)); });
}

}  // namespace assay::onednn
