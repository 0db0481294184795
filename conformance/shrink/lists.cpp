#include "conformance/shrink/lists.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>

namespace assay::shrink {
namespace {

using Kind = IntegerList::Kind;

constexpr std::array<std::string_view, 5> axis_names{"axis", "axes", "perm", "batch_axis", "time_axis"};
constexpr std::array<std::string_view, 5> type_names{"to", "dtype", "output_dtype", "stash_type", "precision"};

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

// A tensor that grows repeats itself.
void resize(Leaf& leaf, const Shape& shape, bool keeps_end) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t extent = leaf.shape()[axis];
    if (extent == shape[axis]) continue;
    const int64_t first = keeps_end ? std::max<int64_t>(0, extent - shape[axis]) : 0;
    Ints indices(shape[axis]);
    for (int64_t i = 0; i < shape[axis]; ++i) indices[i] = (first + i) % std::max<int64_t>(1, extent);
    for (Tensor& value : leaf.values) value = take(value, axis, indices);
  }
}

Ints without(const Ints& entries, const Ints& positions) {
  Ints rest;
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    if (std::ranges::count(positions, i) == 0) rest.push_back(entries[i]);
  }
  return rest;
}

// Every "[2,3]" in the message.
std::vector<Shape> quoted_shapes(const std::string& message) {
  std::vector<Shape> shapes;
  for (size_t at = message.find('['); at != std::string::npos; at = message.find('[', at + 1)) {
    std::istringstream words(message.substr(at + 1));
    Shape shape;
    int64_t extent = 0;
    for (int next = ','; next == ',' && words >> extent && extent >= 0;) {
      shape.push_back(extent);
      next = words.get();
      if (next == ']') shapes.push_back(shape);
    }
  }
  return shapes;
}

class Mender {
 public:
  Mender(const Specimen& broken, const std::vector<Edit>& remedies, bool may_grow)
      : remedies_(remedies), may_grow_(may_grow), tries_left_(broken.leaf_elements() > 1'000'000 ? 12 : 120) {}

  // Depth first. An edit after which the validators repeat themselves had no bearing on the complaint.
  std::optional<Specimen> search(const Specimen& broken, const std::string& complaint) {
    heard_.insert(complaint);
    for (const Edit& edit : expected_shapes(broken, complaint)) {
      std::vector<Lead> leads;
      if (auto valid = attempt(broken, edit, leads)) return valid;
      if (auto valid = follow(leads)) return valid;
    }
    std::vector<Lead> leads;
    for (const Edit& edit : remedies_) {
      if (auto valid = attempt(broken, edit, leads)) return valid;
    }
    return follow(leads);
  }

 private:
  using Lead = std::pair<Specimen, std::string>;

  std::optional<Specimen> attempt(const Specimen& broken, const Edit& edit, std::vector<Lead>& leads) {
    if (tries_left_ == 0) return std::nullopt;
    --tries_left_;
    Specimen edited = broken;
    edit(edited);
    std::optional<std::string> complaint = edited.complaint();
    if (!complaint) return edited;
    if (heard_.insert(*complaint).second) leads.emplace_back(std::move(edited), std::move(*complaint));
    return std::nullopt;
  }

  std::optional<Specimen> follow(const std::vector<Lead>& leads) {
    for (const auto& [specimen, complaint] : leads) {
      if (auto valid = search(specimen, complaint)) return valid;
    }
    return std::nullopt;
  }

  std::vector<Edit> expected_shapes(const Specimen& broken, const std::string& complaint) const {
    const std::vector<Shape> quoted = quoted_shapes(complaint);
    std::vector<Edit> edits;
    for (size_t i = 0; i < broken.leaves.size(); ++i) {
      const Shape& present = broken.leaves[i].shape();
      if (std::ranges::count(quoted, present) == 0) continue;
      for (const Shape& shape : quoted) {
        if (shape == present || shape.size() != present.size() || std::ranges::count(shape, 0) > 0) continue;
        const bool fits = may_grow_ ? is_addressable(shape) && element_count(shape) <= broken.most_elements
                                    : std::ranges::equal(shape, present, std::less_equal());
        if (fits) edits.emplace_back([=](Specimen& specimen) { resize(specimen.leaves[i], shape, false); });
      }
    }
    return edits;
  }

  const std::vector<Edit>& remedies_;
  bool may_grow_;
  int tries_left_;
  std::set<std::string> heard_;
};

Edit clamp_leaf(size_t leaf, int64_t low, int64_t high) {
  return [=](Specimen& specimen) {
    for (Tensor& value : specimen.leaves[leaf].values) {
      for (int64_t i = 0; i < value.size(); ++i) value.set_integer(i, std::clamp(value.integer(i), low, high));
    }
  };
}

}  // namespace

Ints IntegerList::read(const Specimen& specimen) const {
  if (kind == Kind::extents) return specimen.leaves[owner].shape();
  if (kind == Kind::values) return specimen.leaves[owner].values[0].integers();
  const AttributeValue& value = specimen.model.nodes[owner].attributes.at(port.name);
  return std::holds_alternative<Ints>(value) ? std::get<Ints>(value) : Ints{std::get<int64_t>(value)};
}

void IntegerList::write(Specimen& specimen, const Ints& entries, bool keeps_end) const {
  if (kind == Kind::extents) {
    resize(specimen.leaves[owner], entries, keeps_end);
  } else if (kind == Kind::values) {
    for (Tensor& value : specimen.leaves[owner].values) value = Tensor::of_integers(value.type(), entries);
  } else {
    AttributeValue& value = specimen.model.nodes[owner].attributes.at(port.name);
    value = std::holds_alternative<Ints>(value) ? AttributeValue(entries) : AttributeValue(entries[0]);
  }
}

size_t IntegerList::length(const Specimen& specimen) const {
  if (kind == Kind::attribute) {
    const auto* list = std::get_if<Ints>(&specimen.model.nodes[owner].attributes.at(port.name));
    return list == nullptr ? 0 : list->size();
  }
  const Shape& shape = specimen.leaves[owner].shape();
  return kind == Kind::extents || shape.empty() ? shape.size() : shape[0];
}

void IntegerList::erase(Specimen& specimen, const Ints& positions) const {
  if (kind == Kind::attribute) {
    write(specimen, without(read(specimen), positions));
    return;
  }
  Leaf& leaf = specimen.leaves[owner];
  if (kind == Kind::values) {
    Ints rows(length(specimen));
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<int64_t>(i);
    for (Tensor& value : leaf.values) value = take(value, 0, without(rows, positions));
    return;
  }
  Shape shape = leaf.shape();
  for (const int64_t axis : positions) shape[axis] = 1;
  resize(leaf, shape, false);
  for (Tensor& value : leaf.values) value = value.reshaped(without(shape, positions));
}

bool IntegerList::holds_axes() const { return kind != Kind::extents && std::ranges::count(axis_names, port.name) > 0; }

bool names_a_type(std::string_view attribute) { return std::ranges::count(type_names, attribute) > 0; }

std::vector<IntegerList> integer_lists(const Specimen& specimen) {
  std::vector<IntegerList> lists;
  for (size_t i = 0; i < specimen.leaves.size(); ++i) {
    const NodePort port = port_of(specimen, specimen.leaves[i]);
    if (!port.port.is_static) {
      lists.push_back({Kind::extents, i, port});
    } else if (dtypes::integers.contains(specimen.leaves[i].dtype())) {
      lists.push_back({Kind::values, i, port});
    }
  }
  for (size_t i = 0; i < specimen.model.nodes.size(); ++i) {
    const Model::Node& node = specimen.model.nodes[i];
    for (const auto& [name, value] : node.attributes) {
      const bool is_integer = std::holds_alternative<int64_t>(value) || std::holds_alternative<Ints>(value);
      if (is_integer && !names_a_type(name)) lists.push_back({Kind::attribute, i, {node.op_type, name}});
    }
  }
  return lists;
}

std::vector<Edit> edits_that_follow(const Specimen& specimen, int64_t from, int64_t to, bool keeps_end) {
  std::vector<Edit> equals;
  std::vector<Edit> multiples;
  std::vector<Edit> sums;
  for (const IntegerList& list : integer_lists(specimen)) {
    if (list.holds_axes()) continue;
    const Ints entries = list.read(specimen);
    for (size_t i = 0; i < entries.size(); ++i) {
      const auto set_to = [&](int64_t entry) -> Edit {
        return [=](Specimen& edited) {
          Ints present = list.read(edited);
          present[i] = list.kind == Kind::extents ? std::max<int64_t>(1, entry) : entry;
          list.write(edited, present, keeps_end);
        };
      };
      if (entries[i] == from) equals.push_back(set_to(to));
      if (from <= 0 || to < 0 || to > from || entries[i] <= from) continue;
      if (entries[i] % from == 0 && to > 0) multiples.push_back(set_to(entries[i] / from * to));
      sums.push_back(set_to(entries[i] - from + to));
    }
  }
  for (size_t i = 0; i < specimen.leaves.size() && to > 0; ++i) {
    const Port port = port_of(specimen, specimen.leaves[i]).port;
    if (!dtypes::integers.contains(specimen.leaves[i].dtype()) || (!port.is_checked && !port.is_static)) continue;
    multiples.push_back(clamp_leaf(i, -to, to));
    multiples.push_back(clamp_leaf(i, -to, to - 1));
  }
  for (const auto* more : {&multiples, &sums}) equals.insert(equals.end(), more->begin(), more->end());
  return equals;
}

void mend(Specimen& specimen, const std::vector<Edit>& remedies, bool may_grow) {
  const std::optional<std::string> complaint = specimen.complaint();
  if (!complaint) return;
  if (auto valid = Mender(specimen, remedies, may_grow).search(specimen, *complaint)) specimen = std::move(*valid);
}

}  // namespace assay::shrink
