#include "conformance/triage/shrink/lists.h"

#include <algorithm>
#include <cstring>

#include "conformance/case/edits.h"

namespace assay::shrink {
namespace {

using Kind = IntegerList::Kind;

Tensor take(const Tensor& tensor, size_t axis, const Ints& indices) {
  TensorType type = tensor.type();
  type.shape[axis] = std::ssize(indices);
  Tensor taken(type);
  if (tensor.size() == 0) {
    for (int64_t i = 0; i < taken.size(); ++i) taken.set_real(i, 1);
  }
  if (tensor.size() == 0 || taken.size() == 0) return taken;
  const size_t row = extent_between(type.shape, axis + 1, type.rank()) * size_of(type.dtype);
  const int64_t blocks = extent_between(type.shape, 0, axis);
  std::byte* out = taken.mutable_bytes().data();
  for (int64_t block = 0; block < blocks; ++block) {
    for (const int64_t index : indices) {
      std::memcpy(out, tensor.bytes().data() + (block * tensor.shape()[axis] + index) * row, row);
      out += row;
    }
  }
  return taken;
}

Ints without(const Ints& entries, const Ints& positions) {
  Ints rest;
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    if (std::ranges::count(positions, i) == 0) rest.push_back(entries[i]);
  }
  return rest;
}

Edit clamp_given(const std::string& name, int64_t low, int64_t high) {
  return [=](Case& edited) {
    change_given(edited, name, [&](Tensor& value, size_t /*set*/) {
      for (int64_t i = 0; i < value.size(); ++i) value.set_integer(i, std::clamp(value.integer(i), low, high));
    });
  };
}

// It leaves a tensor as it is that would get more than `most_elements`.
Edit set_entry(const IntegerList& list, size_t index, int64_t entry, bool keeps_end, int64_t most_elements) {
  return [=](Case& edited) {
    Ints present = list.read(edited);
    present[index] = list.kind == Kind::extents ? std::max<int64_t>(1, entry) : entry;
    if (list.kind == Kind::extents && (!is_addressable(present) || element_count(present) > most_elements)) return;
    list.write(edited, present, keeps_end);
  };
}

std::vector<Edit> edits_that_follow(const Case& source, int64_t from, int64_t to, bool keeps_end,
                                    int64_t most_elements) {
  std::vector<Edit> equals;
  std::vector<Edit> multiples;
  std::vector<Edit> sums;
  for (const IntegerList& list : integer_lists(source)) {
    if (list.holds_axes()) continue;
    const Ints entries = list.read(source);
    for (size_t i = 0; i < entries.size(); ++i) {
      const auto set_to = [&](int64_t entry) {
        return set_entry(list, i, entry, keeps_end, to > from ? most_elements : INT64_MAX);
      };
      if (entries[i] == from) equals.push_back(set_to(to));
      if (from <= 0 || to < 0 || to > from || entries[i] <= from) continue;
      if (entries[i] % from == 0 && to > 0) multiples.push_back(set_to(entries[i] / from * to));
      sums.push_back(set_to(entries[i] - from + to));
    }
  }
  for (const std::string& name : to > 0 ? given_names(source) : Strings()) {
    const Port port = port_reading(source, name).port;
    if (!dtypes::integers.contains(find_given(source, name)->dtype()) || (!port.is_checked && !port.is_static))
      continue;
    multiples.push_back(clamp_given(name, -to, to));
    multiples.push_back(clamp_given(name, -to, to - 1));
  }
  for (const auto* more : {&multiples, &sums}) equals.insert(equals.end(), more->begin(), more->end());
  return equals;
}

}  // namespace

Tensor resized(Tensor tensor, const Shape& shape, bool keeps_end) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t extent = tensor.shape()[axis];
    if (extent == shape[axis]) continue;
    const int64_t first = keeps_end ? std::max<int64_t>(0, extent - shape[axis]) : 0;
    Ints indices(shape[axis]);
    for (int64_t i = 0; i < shape[axis]; ++i) indices[i] = (first + i) % std::max<int64_t>(1, extent);
    tensor = take(tensor, axis, indices);
  }
  return tensor;
}

void resize_given(Case& edited, const std::string& name, const Shape& shape, bool keeps_end) {
  change_given(edited, name, [&](Tensor& value, size_t /*set*/) { value = resized(value, shape, keeps_end); });
}

Ints IntegerList::read(const Case& source) const {
  if (kind == Kind::extents) return find_given(source, tensor)->shape();
  if (kind == Kind::values) return find_given(source, tensor)->integers();
  const AttributeValue& value = source.model->nodes[node].attributes.at(port.name);
  return std::holds_alternative<Ints>(value) ? std::get<Ints>(value) : Ints{std::get<int64_t>(value)};
}

void IntegerList::write(Case& edited, const Ints& entries, bool keeps_end) const {
  if (kind == Kind::extents) {
    resize_given(edited, tensor, entries, keeps_end);
  } else if (kind == Kind::values) {
    change_given(edited, tensor,
                 [&](Tensor& value, size_t /*set*/) { value = Tensor::of_integers(value.type(), entries); });
  } else {
    AttributeValue& value = edited.model.edit().nodes[node].attributes.at(port.name);
    value = std::holds_alternative<Ints>(value) ? AttributeValue(entries) : AttributeValue(entries[0]);
  }
}

size_t IntegerList::length(const Case& source) const {
  if (kind == Kind::attribute) {
    const auto* list = std::get_if<Ints>(&source.model->nodes[node].attributes.at(port.name));
    return list == nullptr ? 0 : list->size();
  }
  const Shape& shape = find_given(source, tensor)->shape();
  return kind == Kind::extents || shape.empty() ? shape.size() : shape[0];
}

void IntegerList::erase(Case& edited, const Ints& positions) const {
  if (kind == Kind::attribute) {
    write(edited, without(read(edited), positions));
  } else if (kind == Kind::values) {
    Ints rows(length(edited));
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<int64_t>(i);
    change_given(edited, tensor,
                 [&](Tensor& value, size_t /*set*/) { value = take(value, 0, without(rows, positions)); });
  } else {
    Shape shape = read(edited);
    for (const int64_t axis : positions) shape[axis] = 1;
    resize_given(edited, tensor, shape);
    squeeze_given(edited, tensor, positions);
  }
}

std::vector<IntegerList> integer_lists(const Case& source) {
  std::vector<IntegerList> lists;
  for (const std::string& name : given_names(source)) {
    if (changes_shape(source, name)) continue;
    const NodePort port = port_reading(source, name);
    if (!port.port.is_static) {
      lists.push_back({.kind = Kind::extents, .tensor = name, .port = port});
    } else if (dtypes::integers.contains(find_given(source, name)->dtype())) {
      lists.push_back({.kind = Kind::values, .tensor = name, .port = port});
    }
  }
  for (size_t i = 0; i < source.model->nodes.size(); ++i) {
    const Model::Node& node = source.model->nodes[i];
    for (const NodePort& port : attribute_ports(node)) {
      const AttributeValue& value = node.attributes.at(port.name);
      const bool is_integer = std::holds_alternative<int64_t>(value) || std::holds_alternative<Ints>(value);
      if (is_integer && port.port.role != Role::dtype)
        lists.push_back({.kind = Kind::attribute, .node = i, .port = port});
    }
  }
  return lists;
}

Remedies follow_integer(int64_t from, int64_t to, bool keeps_end) {
  return [=](const Case& broken, int64_t most_elements) {
    return edits_that_follow(broken, from, to, keeps_end, most_elements);
  };
}

}  // namespace assay::shrink
