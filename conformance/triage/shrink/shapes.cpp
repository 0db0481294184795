// Variations that lower extents, ranks and the integers that go with them.
#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "conformance/triage/shrink/lists.h"
#include "conformance/triage/shrink/variation.h"
#include "engine/ops/catalog.h"

namespace assay::shrink {
namespace {

using Kind = IntegerList::Kind;

// Whether a negative entry asks for other code, as a backward step does, and is not just another position.
bool is_sign_decisive(const IntegerList& list) {
  return list.holds_axes() || list.port.port.role == Role::steps || holds_pads(list.port.port.role);
}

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

// Sets one entry of the list, which now has these `entries`, and lets the integers that go with it follow.
Variation move_entry(const IntegerList& list, Ints entries, size_t index, int64_t to, bool keeps_end = false) {
  const int64_t from = std::exchange(entries[index], to);
  return {.apply = [=](Case& edited) { list.write(edited, entries, keeps_end); },
          .repairs = {follow_integer(from, to, keeps_end), list.kind == Kind::extents && to > from}};
}

Variation move_all(int64_t from, int64_t to) {
  const auto apply = [=](Case& edited) {
    for (const IntegerList& list : integer_lists(edited)) {
      Ints entries = list.read(edited);
      std::ranges::replace(entries, from, to);
      if (!list.holds_axes()) list.write(edited, entries);
    }
  };
  return {.apply = apply, .repairs = {follow_integer(from, to)}};
}

void add_extent_steps(Variations& all, const Case& source, const IntegerList& list, size_t axis) {
  const Shape shape = list.read(source);
  const std::string name = list.port.label(source);
  HeldTrait held{list.port.trait(shape.size() == 1 ? Trait::Kind::extent : Trait::Kind::axis_extent), false,
                 shape[axis]};
  held.trait.axis = static_cast<int64_t>(axis);
  const auto add = [&](int64_t to, bool keeps_end) {
    Shape lowered = shape;
    lowered[axis] = to;
    Variation& step = all.emplace_back(move_entry(list, shape, axis, to, keeps_end));
    step.removes = held;
    step.change = text("{} is {}", name, lowered);
  };
  for (const int64_t to : lower_values(shape[axis], 1)) add(to, false);
  // The elements that matter may lie at the end.
  if (shape[axis] > 3) add((shape[axis] + 1) / 2, true);
  if (shape[axis] > 1) add(shape[axis] - 1, true);
}

void add_entry_steps(Variations& all, const Case& source, const IntegerList& list, size_t index) {
  const Ints entries = list.read(source);
  const int64_t sign = entries[index] < 0 ? -1 : 1;
  const int64_t magnitude = sign * std::max(entries[index], -INT64_MAX);
  for (const int64_t to : lower_values(magnitude, sign < 0 ? 1 : 0)) {
    Ints lowered = entries;
    lowered[index] = sign * to;
    Variation& step = all.emplace_back(move_entry(list, entries, index, sign * to));
    if (!list.holds_axes()) step.removes = {list.port.trait(Trait::Kind::entry), false, magnitude};
    step.change = text("{}={}", list.port.label(source),
                       list.length(source) == 0 ? std::to_string(lowered[0]) : printable(lowered));
  }
}

// The entries of a list that stand for one of `count` things. ONNX's pads have all beginnings, then all ends.
Ints entries_for(size_t length, size_t count, size_t index) {
  const auto position = static_cast<int64_t>(index);
  if (length == count) return {position};
  return length == 2 * count ? Ints{position, position + static_cast<int64_t>(count)} : Ints{};
}

void renumber_axes(Case& edited, const IntegerList& list, int64_t axis, int64_t rank) {
  Ints entries = list.read(edited);
  Ints gone;
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    if (entries[i] == axis || entries[i] == axis - rank) gone.push_back(i);
    if (entries[i] > axis) --entries[i];
    if (entries[i] < axis - rank) ++entries[i];
  }
  list.write(edited, entries);
  if (list.length(edited) > 1) list.erase(edited, gone);
}

// What else may have to lose an axis: other tensors, and lists with an entry for each axis or each spatial one.
std::vector<Edit> edits_without_axis(const Case& source, const IntegerList& dropped, size_t axis, size_t rank) {
  std::vector<Edit> edits;
  for (const IntegerList& list : integer_lists(source)) {
    if (list.holds_axes() || (list.tensor == dropped.tensor)) continue;
    const size_t length = list.length(source);
    const auto add = [&](const Ints& positions) {
      if (positions.empty()) return;
      edits.emplace_back([=](Case& edited) {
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

Variation drop_axis(const IntegerList& dropped, size_t axis, size_t rank) {
  const auto apply = [=](Case& edited) {
    dropped.erase(edited, {static_cast<int64_t>(axis)});
    for (const IntegerList& list : integer_lists(edited)) {
      if (list.holds_axes()) renumber_axes(edited, list, static_cast<int64_t>(axis), static_cast<int64_t>(rank));
    }
  };
  const auto remedies = [=](const Case& broken, int64_t /*most_elements*/) {
    return edits_without_axis(broken, dropped, axis, rank);
  };
  return {.apply = apply, .repairs = {remedies}};
}

// Lists of one length mostly go together, as Slice's do.
Edit drop_entry(size_t length, size_t index) {
  return [=](Case& edited) {
    for (const IntegerList& list : integer_lists(edited)) {
      const Ints positions = entries_for(list.length(edited), length, index);
      if (list.kind != Kind::extents && !positions.empty()) list.erase(edited, positions);
    }
  };
}

void fill_empty_tensors(Case& edited) {
  for (const IntegerList& list : integer_lists(edited)) {
    if (list.kind != Kind::extents) continue;
    Shape shape = list.read(edited);
    std::ranges::replace(shape, 0, 1);
    list.write(edited, shape);
  }
}

bool has_empty_output(const Case& source) {
  return std::ranges::count(output_types(typed_graph(source)), 0, &TensorType::size) > 0;
}

// Such as Resize's sizes or Tile's repeats.
void add_zero_step(Variations& all, const Case& source, const IntegerList& list) {
  Ints entries = list.read(source);
  if (list.kind != Kind::values || list.holds_axes() || std::ranges::count(entries, 0) == 0 ||
      !has_empty_output(source))
    return;
  std::ranges::replace(entries, 0, 1);
  all.push_back({HeldTrait{{Trait::Kind::empty_tensor}, true}, list.port.label(source) + " holds no 0",
                 [=](Case& edited) { list.write(edited, entries); }});
}

// An axis counts from the end of the first input, or of the output if that has more.
void count_axes_from_front(Case& edited, const IntegerList& list) {
  const Graph graph = typed_graph(edited);
  int64_t rank = 0;
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    if (operator_key(layer.op) != list.port.op || !layer.source(0)) continue;
    const OutputSlot counted = names_output_axes(list.port.port.role) ? OutputSlot{id, 0} : layer.source(0);
    rank = static_cast<int64_t>(graph.type(counted).rank());
  }
  Ints entries = list.read(edited);
  for (int64_t& entry : entries) entry += entry < 0 ? rank : 0;
  list.write(edited, entries);
}

// An integer that makes tensors large: an extent, or an entry of a list such as Tile's repeats.
struct SizeEntry {
  IntegerList list;
  size_t index;
  int64_t value;
};

// Extents come first, and of those the longest.
std::vector<SizeEntry> size_entries(const Case& source, int64_t most_elements) {
  std::vector<SizeEntry> entries;
  for (const IntegerList& list : integer_lists(source)) {
    const Ints values = list.holds_axes() || list.kind == Kind::attribute ? Ints() : list.read(source);
    for (size_t i = 0; i < std::min(values.size(), 2 * max_rank); ++i) {
      if (values[i] > 1 && values[i] <= most_elements) entries.push_back({list, i, values[i]});
    }
  }
  std::ranges::stable_sort(entries, {},
                           [](const SizeEntry& entry) { return std::pair(entry.list.kind, -entry.value); });
  return entries;
}

// To `most`, or to the nearest of a few lower values that is valid.
std::optional<Case> lowered(const Case& source, const SizeEntry& entry, int64_t most, int64_t most_elements) {
  Ints values = lower_values(most, 1);
  values.push_back(most);
  std::ranges::sort(values, std::greater());
  for (const int64_t to : values) {
    if (auto smaller = varied(source, move_entry(entry.list, entry.list.read(source), entry.index, to), most_elements))
      return smaller;
  }
  return std::nullopt;
}

// Where the data sets differ in shape, each set is made smaller by itself. Axes of one length stay so.
void add_steps_for_each_set(Variations& all, const Case& source) {
  Strings names = given_names(source);
  std::erase_if(names, [&](const std::string& name) { return !changes_shape(source, name); });
  for (size_t set = 0; set < source.data.size(); ++set) {
    std::set<int64_t> extents;
    for (const std::string& name : names) {
      const Shape& shape = find_given(source, name, set)->shape();
      extents.insert(shape.begin(), shape.end());
    }
    for (const int64_t from : extents) {
      for (const int64_t to : lower_values(from, 1)) {
        const auto lower = [=](Tensor& value, size_t own_set) {
          Shape shape = value.shape();
          std::ranges::replace(shape, from, to);
          if (own_set == set) value = resized(value, shape);
        };
        all.push_back({.apply = [=](Case& edited) {
          for (const std::string& name : names) change_given(edited, name, lower);
        }});
      }
    }
  }
}

}  // namespace

Variations sign_variations(const Case& source) {
  Variations all;
  bool has_empty_tensor = false;
  for (const IntegerList& list : integer_lists(source)) {
    Ints entries = list.read(source);
    has_empty_tensor = has_empty_tensor || (list.kind == Kind::extents && element_count(entries) == 0);
    if (std::ranges::none_of(entries, [](int64_t entry) { return entry < 0; })) continue;
    const std::string name = list.port.label(source);
    const HeldTrait trait{list.port.trait(Trait::Kind::sign, "negative"), is_sign_decisive(list)};
    if (list.holds_axes()) {
      all.push_back(
          {trait, name + " counts from the front", [=](Case& edited) { count_axes_from_front(edited, list); }});
      continue;
    }
    for (int64_t& entry : entries) entry = std::abs(std::max(entry, -INT64_MAX));
    all.push_back({trait, name + " is not negative", [=](Case& edited) { list.write(edited, entries); }});
  }
  if (has_empty_tensor)
    all.push_back({HeldTrait{{Trait::Kind::empty_tensor}, true},
                   "no tensor is empty",
                   fill_empty_tensors,
                   {follow_integer(0, 1), true}});
  for (const IntegerList& list : has_empty_tensor ? std::vector<IntegerList>() : integer_lists(source)) {
    add_zero_step(all, source, list);
  }
  return all;
}

Variations extent_variations(const Case& source) {
  Variations all;
  std::map<int64_t, int> occurrences;
  for (const IntegerList& list : integer_lists(source)) {
    const Ints entries = list.read(source);
    for (size_t i = 0; i < std::min(entries.size(), 2 * max_rank); ++i) {
      if (list.kind == Kind::extents) {
        add_extent_steps(all, source, list, i);
      } else {
        add_entry_steps(all, source, list, i);
      }
      if (!list.holds_axes() && entries[i] > 1) ++occurrences[entries[i]];
    }
  }
  add_steps_for_each_set(all, source);
  // A fault may need two sizes to be equal, although either could change alone. In a graph, where few sizes can change
  // alone, these steps come first.
  Variations together;
  for (const auto& [value, count] : occurrences) {
    for (int64_t to = 1; count > 1 && to < std::min<int64_t>(value, 5); ++to) together.push_back(move_all(value, to));
  }
  all.insert(source.model->nodes.size() > 2 ? all.begin() : all.end(), together.begin(), together.end());
  return all;
}

Variations enlargements(const Case& source, int64_t factor, int64_t most_elements) {
  Variations all;
  for (const IntegerList& list : integer_lists(source)) {
    const Ints shape = list.read(source);
    if (list.kind != Kind::extents || element_count(shape) > most_elements / std::max<int64_t>(1, factor)) continue;
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (factor > 1) all.push_back(move_entry(list, shape, axis, shape[axis] * factor));
      all.push_back(move_entry(list, shape, axis, shape[axis] * factor + 1));
    }
  }
  return all;
}

std::vector<Case> grown(const Case& source, int64_t factor, int64_t most_elements) {
  Variations steps = enlargements(source, factor, most_elements);
  for (const IntegerList& list : integer_lists(source)) {
    if (list.kind != Kind::extents || list.length(source) > 0) continue;
    steps.push_back({.apply = [=](Case& edited) {
      change_given(edited, list.tensor, [](Tensor& value, size_t /*set*/) { value = value.reshaped({1}); });
      list.write(edited, {factor});
    }});
  }
  std::vector<Case> all;
  for (const Variation& step : steps) {
    if (std::optional<Case> larger = varied(source, step, most_elements)) all.push_back(std::move(*larger));
  }
  return all;
}

std::optional<Case> cut_down(Case source, int64_t elements, int64_t extent, int64_t most_elements) {
  constexpr int most_cuts = 32;
  for (int cuts = 0; cuts < most_cuts; ++cuts) {
    const int64_t largest = largest_tensor(typed_graph(source));
    const std::vector<SizeEntry> entries = size_entries(source, most_elements);
    const bool is_too_long = !entries.empty() && entries[0].list.kind == Kind::extents && entries[0].value > extent;
    if (largest <= elements && !is_too_long) return source;
    std::optional<Case> smaller;
    for (size_t i = 0; i < entries.size() && !smaller; ++i) {
      const double share = std::min(1.0, static_cast<double>(elements) / static_cast<double>(largest));
      const auto fitting = static_cast<int64_t>(share * static_cast<double>(entries[i].value));
      smaller = lowered(source, entries[i], std::max<int64_t>(1, std::min({fitting, extent, entries[i].value - 1})),
                        most_elements);
    }
    if (!smaller) break;
    source = std::move(*smaller);
  }
  return std::nullopt;
}

Variations rank_variations(const Case& source) {
  Variations all;
  for (const IntegerList& list : integer_lists(source)) {
    const size_t length = list.length(source);
    const std::string name = list.port.label(source);
    // A scalar is no simpler than a list of one, and often takes other code.
    for (size_t i = 0; i < length && length > 1 && length <= 2 * max_rank; ++i) {
      if (list.kind == Kind::extents) {
        Variation& step = all.emplace_back(drop_axis(list, i, length));
        if (list.read(source)[i] == 1)
          step.removes = {list.port.trait(Trait::Kind::rank), false, static_cast<int64_t>(length)};
        step.change = text("{} has rank {}", name, length - 1);
      } else {
        all.push_back({.apply = drop_entry(length, i)});
      }
    }
  }
  return all;
}

}  // namespace assay::shrink
