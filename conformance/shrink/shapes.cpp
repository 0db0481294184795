// Variations that lower extents, ranks and the integers that go with them.
#include <algorithm>

#include "conformance/shrink/lists.h"
#include "conformance/shrink/variation.h"

namespace assay::shrink {
namespace {

using Kind = IntegerList::Kind;

// Beside axes, the lists in which a negative entry asks for other code, and is not just another position.
constexpr std::array<std::string_view, 2> signed_lists{"steps", "pads"};

// Kernels change their ways at powers of two, so those and their successors come first: most cases of one fault then
// end at the same size. The rest is a bisection.
Ints lower_values(int64_t value, int64_t least) {
  Ints values;
  const auto add = [&](int64_t lower) {
    if (lower >= least && lower < value && std::ranges::count(values, lower) == 0) values.push_back(lower);
  };
  add(0);
  for (int64_t power = 1; power < std::min<int64_t>(value, 1 << 20); power *= 2) {
    add(power);
    add(power + 1);
  }
  if (value > 1 << 24) return values;
  for (int64_t step = value / 2; step > 0; step /= 2) add(value - step);
  return values;
}

Edit move_entry(const IntegerList& list, size_t index, int64_t to, bool keeps_end) {
  return [=](Specimen& specimen) {
    Ints entries = list.read(specimen);
    const int64_t from = std::exchange(entries[index], to);
    list.write(specimen, entries, keeps_end);
    mend(specimen, edits_that_follow(specimen, from, to, keeps_end), list.kind == Kind::extents && to > from);
  };
}

Edit move_all(int64_t from, int64_t to) {
  return [=](Specimen& specimen) {
    for (const IntegerList& list : integer_lists(specimen)) {
      Ints entries = list.read(specimen);
      std::ranges::replace(entries, from, to);
      if (!list.holds_axes()) list.write(specimen, entries);
    }
    mend(specimen, edits_that_follow(specimen, from, to));
  };
}

void add_extent_steps(Variations& all, const IntegerList& list, const Shape& shape, size_t axis) {
  const std::string name = list.port.qualified();
  const Trait trait{shape.size() == 1 ? name + " extent" : text("{}[{}]", name, axis), false, shape[axis]};
  const auto add = [&](int64_t to, bool keeps_end) {
    Shape lowered = shape;
    lowered[axis] = to;
    all.push_back({trait, text("{} is {}", name, lowered), move_entry(list, axis, to, keeps_end)});
  };
  for (const int64_t to : lower_values(shape[axis], 1)) add(to, false);
  // The elements that matter may lie at the end.
  if (shape[axis] > 3) add((shape[axis] + 1) / 2, true);
  if (shape[axis] > 1) add(shape[axis] - 1, true);
}

void add_entry_steps(Variations& all, const Specimen& specimen, const IntegerList& list, size_t index) {
  const Ints entries = list.read(specimen);
  const int64_t sign = entries[index] < 0 ? -1 : 1;
  const int64_t magnitude = sign * std::max(entries[index], -INT64_MAX);
  const Trait trait{list.holds_axes() ? "" : list.port.qualified() + " entry", false, magnitude};
  for (const int64_t to : lower_values(magnitude, sign < 0 ? 1 : 0)) {
    Ints lowered = entries;
    lowered[index] = sign * to;
    const std::string shown = list.length(specimen) == 0 ? std::to_string(lowered[0]) : printable(lowered);
    all.push_back({trait, text("{}={}", list.port.qualified(), shown), move_entry(list, index, sign * to, false)});
  }
}

// The entries of a list that stand for one of `count` things. ONNX's pads have all beginnings, then all ends.
Ints entries_for(size_t length, size_t count, size_t index) {
  const auto position = static_cast<int64_t>(index);
  if (length == count) return {position};
  return length == 2 * count ? Ints{position, position + static_cast<int64_t>(count)} : Ints{};
}

void renumber_axes(Specimen& specimen, const IntegerList& list, int64_t axis, int64_t rank) {
  Ints entries = list.read(specimen);
  Ints gone;
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    if (entries[i] == axis || entries[i] == axis - rank) gone.push_back(i);
    if (entries[i] > axis) --entries[i];
    if (entries[i] < axis - rank) ++entries[i];
  }
  list.write(specimen, entries);
  if (list.length(specimen) > 1) list.erase(specimen, gone);
}

// What else may have to lose an axis: other leaves, and lists with an entry for each axis or each spatial one.
std::vector<Edit> edits_without_axis(const Specimen& specimen, const IntegerList& dropped, size_t axis, size_t rank) {
  std::vector<Edit> edits;
  for (const IntegerList& list : integer_lists(specimen)) {
    if (list.holds_axes() || (list.kind == dropped.kind && list.owner == dropped.owner)) continue;
    const size_t length = list.length(specimen);
    const auto add = [&](const Ints& positions) {
      if (positions.empty()) return;
      edits.emplace_back([=](Specimen& edited) {
        if (list.length(edited) == length) list.erase(edited, positions);
      });
    };
    if (list.kind == Kind::extents) {
      if (axis + length >= rank) add({static_cast<int64_t>(axis + length - rank)});
      if (axis < length && length != rank) add({static_cast<int64_t>(axis)});
      continue;
    }
    for (size_t skipped = 0; skipped <= std::min<size_t>(axis, 2); ++skipped) {
      add(entries_for(length, rank - skipped, axis - skipped));
    }
  }
  return edits;
}

Edit drop_axis(const IntegerList& dropped, size_t axis) {
  return [=](Specimen& specimen) {
    const size_t rank = dropped.length(specimen);
    dropped.erase(specimen, {static_cast<int64_t>(axis)});
    for (const IntegerList& list : integer_lists(specimen)) {
      if (list.holds_axes()) renumber_axes(specimen, list, static_cast<int64_t>(axis), static_cast<int64_t>(rank));
    }
    mend(specimen, edits_without_axis(specimen, dropped, axis, rank));
  };
}

// Lists of one length mostly go together, as Slice's do.
Edit drop_entry(size_t length, size_t index) {
  return [=](Specimen& specimen) {
    for (const IntegerList& list : integer_lists(specimen)) {
      const Ints positions = entries_for(list.length(specimen), length, index);
      if (list.kind != Kind::extents && !positions.empty()) list.erase(specimen, positions);
    }
  };
}

void fill_empty_leaves(Specimen& specimen) {
  for (const IntegerList& list : integer_lists(specimen)) {
    if (list.kind != Kind::extents) continue;
    Shape shape = list.read(specimen);
    std::ranges::replace(shape, 0, 1);
    list.write(specimen, shape);
  }
  mend(specimen, edits_that_follow(specimen, 0, 1), true);
}

bool has_empty_output(const Specimen& specimen) {
  const Graph graph = specimen.typed_graph();
  return std::ranges::any_of(graph.outputs(),
                             [&](LayerId id) { return graph.type(graph.layer(id).source(0)).size() == 0; });
}

// Such as Resize's sizes or Tile's repeats.
void add_zero_step(Variations& all, const Specimen& specimen, const IntegerList& list) {
  Ints entries = list.read(specimen);
  if (list.kind != Kind::values || list.holds_axes() || std::ranges::count(entries, 0) == 0 ||
      !has_empty_output(specimen))
    return;
  std::ranges::replace(entries, 0, 1);
  all.push_back(
      {{"an empty tensor", true}, list.port.qualified() + " holds no 0", [=](Specimen& s) { list.write(s, entries); }});
}

// An axis counts from the end of the first input, or of the output if that has more.
void count_axes_from_front(Specimen& specimen, const IntegerList& list) {
  const Graph graph = specimen.typed_graph();
  int64_t rank = 0;
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    if (layer.op.name() != list.port.op || !layer.source(0)) continue;
    rank = static_cast<int64_t>(graph.type(layer.source(0)).rank());
    const bool adds_axes = list.port.op == "Unsqueeze" || list.port.op == "Stack" || list.port.op == "OneHot";
    if (adds_axes) rank = static_cast<int64_t>(graph.type({id, 0}).rank());
  }
  Ints entries = list.read(specimen);
  for (int64_t& entry : entries) entry += entry < 0 ? rank : 0;
  list.write(specimen, entries);
}

}  // namespace

Variations sign_variations(const Specimen& specimen) {
  Variations all;
  bool has_empty_leaf = false;
  for (const IntegerList& list : integer_lists(specimen)) {
    Ints entries = list.read(specimen);
    has_empty_leaf = has_empty_leaf || (list.kind == Kind::extents && element_count(entries) == 0);
    if (std::ranges::none_of(entries, [](int64_t entry) { return entry < 0; })) continue;
    const std::string name = list.port.qualified();
    const Trait trait{name + "<0", list.holds_axes() || std::ranges::count(signed_lists, list.port.name) > 0};
    if (list.holds_axes()) {
      all.push_back({trait, name + " counts from the front", [=](Specimen& s) { count_axes_from_front(s, list); }});
      continue;
    }
    for (int64_t& entry : entries) entry = std::abs(std::max(entry, -INT64_MAX));
    all.push_back({trait, name + " is not negative", [=](Specimen& s) { list.write(s, entries); }});
  }
  if (has_empty_leaf) all.push_back({{"an empty tensor", true}, "no tensor is empty", fill_empty_leaves});
  for (const IntegerList& list : has_empty_leaf ? std::vector<IntegerList>() : integer_lists(specimen)) {
    add_zero_step(all, specimen, list);
  }
  return all;
}

Variations extent_variations(const Specimen& specimen) {
  Variations all;
  std::map<int64_t, int> occurrences;
  for (const IntegerList& list : integer_lists(specimen)) {
    const Ints entries = list.read(specimen);
    for (size_t i = 0; i < std::min(entries.size(), 2 * max_rank); ++i) {
      if (list.kind == Kind::extents) {
        add_extent_steps(all, list, entries, i);
      } else {
        add_entry_steps(all, specimen, list, i);
      }
      if (!list.holds_axes() && entries[i] > 2) ++occurrences[entries[i]];
    }
  }
  // A fault may need two sizes to be equal, although either could change alone.
  for (const auto& [value, count] : occurrences) {
    for (int64_t to = 1; count > 1 && to < std::min<int64_t>(value, 4); ++to)
      all.push_back({.apply = move_all(value, to)});
  }
  return all;
}

Variations enlargements(const Specimen& specimen, int64_t factor) {
  Variations all;
  for (const IntegerList& list : integer_lists(specimen)) {
    const Ints shape = list.read(specimen);
    if (list.kind != Kind::extents || element_count(shape) > specimen.most_elements / std::max<int64_t>(1, factor))
      continue;
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (factor > 1) all.push_back({.apply = move_entry(list, axis, shape[axis] * factor, false)});
      all.push_back({.apply = move_entry(list, axis, shape[axis] * factor + 1, false)});
    }
  }
  return all;
}

Variations rank_variations(const Specimen& specimen) {
  Variations all;
  for (const IntegerList& list : integer_lists(specimen)) {
    const size_t length = list.length(specimen);
    const std::string name = list.port.qualified();
    // A scalar is no simpler than a list of one, and often takes other code.
    for (size_t i = 0; i < length && length > 1 && length <= 2 * max_rank; ++i) {
      if (list.kind == Kind::extents) {
        const Trait trait{list.read(specimen)[i] == 1 ? name + " rank" : "", false, static_cast<int64_t>(length)};
        all.push_back({trait, text("{} has rank {}", name, length - 1), drop_axis(list, i)});
      } else {
        all.push_back({.apply = drop_entry(length, i)});
      }
    }
  }
  return all;
}

}  // namespace assay::shrink
