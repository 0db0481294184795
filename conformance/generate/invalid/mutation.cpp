#include "conformance/generate/invalid/mutation.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "conformance/case/edits.h"
#include "engine/model/subgraphs.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

using Change = std::optional<std::string>;

// The old values, repeated as needed. Those that the new type cannot hold become 1.
Tensor refilled(const Tensor& old, const TensorType& type) {
  Tensor tensor(type);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t from = i % std::max<int64_t>(1, old.size());
    if (old.size() > 0 && !is_float(old.dtype())) {
      tensor.set_integer(i, old.integer(from));
      continue;
    }
    const double value = old.size() > 0 ? old.real(from) : 1;
    tensor.set_real(i, is_float(type.dtype) || (value >= 0 && value < 128) ? value : 1);
  }
  return tensor;
}

// Near a power of two at which some integer type, or a count of bytes, overflows.
int64_t edge_integer(Random& random) {
  constexpr std::array powers{7, 8, 15, 16, 28, 31, 32, 55, 56, 61, 62, 63};
  uint64_t bits = uint64_t{1} << powers.at(random.between(0, std::ssize(powers) - 1));  // Unsigned, so that it wraps.
  if (random.between(0, 3) == 0) bits = 0 - bits;
  return static_cast<int64_t>(bits + static_cast<uint64_t>(random.between(-1, 1)));
}

float edge_real(Random& random) {
  constexpr std::array edges{0.0F, 0.5F, 1.0F, 2.0F, 1e-3F, 1e10F, 3e18F, 1e-30F, std::numeric_limits<float>::max()};
  const bool is_sixteenths = random.between(0, 1) == 0;
  const float size = is_sixteenths ? static_cast<float>(random.between(0, 64)) / 16
                                   : edges.at(random.between(0, std::ssize(edges) - 1));
  return random.between(0, 3) == 0 ? -size : size;
}

int64_t largest_extent_at(Shape shape, size_t axis) {
  int64_t extent = int64_t{1} << 62;
  for (shape[axis] = extent; extent > 0 && !is_addressable(shape); shape[axis] = extent) extent /= 2;
  return extent;
}

class Mutator {
 public:
  // With `scramble` it is wild.
  Mutator(Case& mutant, Random& random, const Scramble* scramble = nullptr)
      : scramble_(scramble),
        case_(mutant),
        model_(mutant.model.edit()),
        random_(random),
        node_(model_.nodes[index(model_.nodes.size())]),
        op_(find_operator(node_.domain, node_.op_type)) {}

  Change apply(Mutation mutation, const Case* donor) {
    switch (mutation) {
      case Mutation::extent: return on_a_tensor(&Mutator::change_extent);
      case Mutation::shared_extent: return on_a_tensor(&Mutator::change_shared_extent);
      case Mutation::rank: return on_a_tensor(&Mutator::change_rank);
      case Mutation::inflation: return on_a_tensor(&Mutator::inflate);
      case Mutation::element_type: return on_a_tensor(&Mutator::change_element_type);
      case Mutation::element: return change_element();
      case Mutation::attribute_value: return change_attribute_value();
      case Mutation::attribute_form: return change_attribute_form();
      case Mutation::input_count: return one_in(2) ? add_input() : remove_input();
      case Mutation::output_count: return one_in(2) ? add_output() : remove_output();
      case Mutation::declared_output: return change_declared_output();
      case Mutation::graft: break;
    }
    if (donor == nullptr || has_subgraphs(node_)) return std::nullopt;
    const auto twin = std::ranges::find(donor->model->nodes, node_.op_type, &Model::Node::op_type);
    if (twin == donor->model->nodes.end()) return std::nullopt;
    return one_in(2) ? graft_attribute(*twin) : graft_input(*donor, *twin);
  }

 private:
  size_t index(size_t count) { return random_.between(0, static_cast<int64_t>(count) - 1); }
  bool one_in(size_t count) { return index(count) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[index(choices.size())];
  }

  bool is_wild() const { return scramble_ != nullptr; }
  // It draws nothing unless it is wild.
  bool goes_wild(size_t once_in) { return is_wild() && one_in(once_in); }

  bool is_affordable(const Shape& shape) const {
    return (is_wild() || shape.size() <= max_rank) && is_addressable(shape) &&
           element_count(shape) <= most_mutated_elements;
  }

  Change on_a_tensor(Change (Mutator::*change)(const std::string&, TensorType)) {
    Strings names = node_.inputs;
    std::erase_if(names, [&](const std::string& name) { return find_given(case_, name) == nullptr; });
    if (names.empty()) return std::nullopt;
    const std::string& name = names[index(names.size())];
    return (this->*change)(name, find_given(case_, name)->type());
  }

  Change retype(const std::string& name, const TensorType& type) {
    const Tensor old = *find_given(case_, name);
    if (type == old.type() || !is_affordable(type.shape)) return std::nullopt;
    set_given(case_, name, refilled(old, type));
    return text("{} is {} in place of {}", name, type, old.type());
  }

  int64_t other_extent(int64_t old) {
    if (goes_wild(3)) return one_in(3) ? edge_integer(random_) : random_.between(0, one_in(2) ? 4 : 69);
    return one_of<int64_t>({old + 1, old + 1, old - 1, old - 1, 2 * old, 0, 1});
  }

  Change change_extent(const std::string& name, TensorType type) {
    if (type.shape.empty()) return std::nullopt;
    int64_t& extent = type.shape[index(type.rank())];
    extent = other_extent(extent);
    return retype(name, type);
  }

  Change change_shared_extent(const std::string& /*name*/, TensorType type) {
    if (type.shape.empty()) return std::nullopt;
    const int64_t old = type.shape[index(type.rank())];
    const int64_t extent = one_in(3) ? 0 : other_extent(old);
    bool changed = false;
    for (const std::string& name : given_names(case_)) {
      type = find_given(case_, name)->type();
      std::ranges::replace(type.shape, old, extent);
      changed = retype(name, type) || changed;
    }
    return changed ? Change(text("extents of {} are {}", old, extent)) : std::nullopt;
  }

  Change change_rank(const std::string& name, TensorType type) {
    Shape& shape = type.shape;
    const size_t form = index(12);
    if (form == 0) {
      shape.clear();
    } else if (form == 1) {
      shape = with_leading_ones(shape, goes_wild(2) ? index(max_rank + 3) : max_rank);
    } else if (form < 7 && !shape.empty()) {
      shape.erase(shape.begin() + static_cast<int64_t>(index(shape.size())));
    } else {
      const auto place = shape.begin() + static_cast<int64_t>(index(shape.size() + 1));
      shape.insert(place, one_of<int64_t>({1, 1, 2}));
    }
    return retype(name, type);
  }

  Change inflate(const std::string& name, TensorType type) {
    Shape& shape = type.shape;
    if (shape.size() < 2 || one_in(4)) {
      // New leading axes, for operators that broadcast.
      shape.assign(shape.size() + 2, 1);
      shape[0] = 0;
      shape[1] = largest_extent_at(shape, 1);
      return retype(name, type);
    }
    if (type.size() > 0) shape[index(shape.size())] = 0;
    const size_t axis = index(shape.size());
    shape[axis] = largest_extent_at(shape, axis);
    return retype(name, type);
  }

  Change change_element_type(const std::string& name, TensorType type) {
    const DType old = type.dtype;
    const DType dtype = all_dtypes[index(all_dtypes.size())];
    type.dtype = dtype;
    if (dtype == old || one_in(2)) return retype(name, type);
    for (const std::string& other : given_names(case_)) {
      const TensorType present = find_given(case_, other)->type();
      if (present.dtype == old) retype(other, {dtype, present.shape});
    }
    return text("tensors of {} are of {}", old, dtype);
  }

  // A rank or an extent of one of the node's inputs: where the ranges of axes, lengths and indices end.
  int64_t some_bound() {
    const Tensor* tensor = node_.inputs.empty() ? nullptr : find_given(case_, node_.inputs[0]);
    if (!node_.inputs.empty() && one_in(4)) tensor = find_given(case_, node_.inputs[index(node_.inputs.size())]);
    if (tensor == nullptr || tensor->shape().empty()) return 0;
    return one_in(2) ? std::ssize(tensor->shape()) : tensor->shape()[index(tensor->shape().size())];
  }

  int64_t other_integer(int64_t old) {
    if (goes_wild(2)) return one_in(2) ? edge_integer(random_) : random_.between(-5, 8);
    const int64_t tame = std::clamp(old, INT64_MIN / 4, INT64_MAX / 4);
    const int64_t bound = some_bound();
    switch (index(8)) {
      case 0:
      case 1: return one_of<int64_t>({0, 0, -1, -1, -2, 1, 2});
      case 2:
      case 3: return one_of<int64_t>({tame + 1, tame - 1, 2 * tame, -tame});
      case 4:
      case 5:
      case 6: return one_of<int64_t>({bound, bound + 1, -bound - 1, -bound - 2, 2 * bound + 1});
      // The last one looks right to a runtime that narrows it to 32 bits.
      default: return one_of<int64_t>({INT64_MAX, INT64_MIN, int64_t{1} << 62, tame + (int64_t{1} << 40)});
    }
  }

  float other_real(float old) {
    using Float = std::numeric_limits<float>;
    if (goes_wild(2)) return edge_real(random_);
    return one_of({0.0F, 0.0F, -1.0F, -old, old + 1, 1e30F, Float::infinity(), Float::quiet_NaN()});
  }

  // Returns its position.
  int64_t alter_element(Tensor& tensor) {
    const int64_t at = random_.between(0, tensor.size() - 1);
    if (is_float(tensor.dtype())) {
      tensor.set_real(at, other_real(static_cast<float>(tensor.real(at))));
    } else if (one_in(6)) {
      tensor.set_integer(at, tensor.integer(random_.between(0, tensor.size() - 1)));
    } else {
      const int64_t value = other_integer(tensor.integer(at));
      tensor.set_integer(at, tensor.dtype() == DType::i32 ? std::clamp<int64_t>(value, INT32_MIN, INT32_MAX) : value);
    }
    return at;
  }

  Change change_element() {
    Strings names;
    for (size_t i = 0; op_ != nullptr && !op_->schema().inputs.empty() && i < node_.inputs.size(); ++i) {
      const Port& port = op_->schema().input(i);
      const Tensor* tensor = find_given(case_, node_.inputs[i]);
      if ((port.is_static || port.is_checked || goes_wild(2)) && tensor != nullptr && tensor->size() > 0)
        names.push_back(node_.inputs[i]);
    }
    if (names.empty()) return std::nullopt;
    const std::string& name = names[index(names.size())];
    const Tensor old = *find_given(case_, name);
    Tensor tensor = old;
    const int64_t at = alter_element(tensor);
    if (tensor == old) return std::nullopt;
    set_given(case_, name, tensor);
    return text("element {} of {} is {} in place of {}", at, name, tensor.element_text(at), old.element_text(at));
  }

  void alter(int64_t& value) { value = other_integer(value); }
  void alter(float& value) { value = other_real(value); }
  void alter(std::string& word) {
    if (is_wild()) {
      (*scramble_)(word);
    } else {
      word += "_x";
    }
  }
  void alter(Tensor& tensor) {
    if (tensor.size() > 0 && goes_wild(2)) {
      alter_element(tensor);
      return;
    }
    TensorType type{tensor.dtype(), one_in(2) ? Shape{0} : Shape{2}};
    if (goes_wild(2)) type = {all_dtypes[index(all_dtypes.size())], Shape(index(3), random_.between(0, 3))};
    tensor = refilled(tensor, type);
  }
  void alter(Subgraph& subgraph) {
    Model graph = subgraph.model ? *subgraph.model : Model();
    if (!graph.outputs.empty() && one_in(2)) {
      graph.outputs.pop_back();
    } else {
      graph.inputs.insert(graph.inputs.begin(), {"unheard_of", DeclaredType::exactly({DType::f32, {}})});
    }
    subgraph.model = std::make_shared<const Model>(std::move(graph));
  }
  template <class T>
  void alter(std::vector<T>& list) {
    if (list.empty()) {
      list.emplace_back();
      return;
    }
    const size_t at = index(list.size());
    const T other = list[index(list.size())];
    switch (index(8)) {
      case 0: list.push_back(other); break;
      case 1: list.pop_back(); break;
      case 2: list[at] = other; break;
      default: alter(list[at]);
    }
  }

  // One that the node has, or leaves at its default.
  std::optional<std::pair<std::string, AttributeValue>> some_attribute() {
    Attributes all = node_.attributes;
    if (op_ != nullptr) all.merge(op_->attributes(Operator::Listing::spelled));
    if (all.empty()) return std::nullopt;
    return *std::next(all.begin(), static_cast<int64_t>(index(all.size())));
  }

  Change set_attribute(const std::string& name, const AttributeValue& value) {
    const auto old = node_.attributes.find(name);
    if (old != node_.attributes.end() && old->second == value) return std::nullopt;
    std::string change = text("{} is {}", name, value);
    if (old != node_.attributes.end()) change += text(" in place of {}", old->second);
    node_.attributes.insert_or_assign(name, value);
    return change;
  }

  Change change_attribute_value() {
    auto attribute = some_attribute();
    if (!attribute) return std::nullopt;
    std::visit([this](auto& value) { this->alter(value); }, attribute->second);
    return set_attribute(attribute->first, attribute->second);
  }

  Change change_attribute_form() {
    const auto attribute = some_attribute();
    if (!attribute || one_in(5)) return set_attribute("unheard_of", int64_t{1});
    const auto& [name, value] = *attribute;
    if (one_in(2)) return node_.attributes.erase(name) > 0 ? Change(text("{} is left out", name)) : std::nullopt;
    const std::array<AttributeValue, 4> kinds{int64_t{1}, 0.5F, std::string("one"), Ints{1}};
    const AttributeValue& other = kinds[index(kinds.size())];
    return other.index() == value.index() ? std::nullopt : set_attribute(name, other);
  }

  Change graft_attribute(const Model::Node& twin) {
    if (twin.attributes.empty()) return std::nullopt;
    const auto taken = std::next(twin.attributes.begin(), static_cast<int64_t>(index(twin.attributes.size())));
    return set_attribute(taken->first, taken->second);
  }

  // Without what its subgraphs capture.
  size_t own_input_count() const { return node_.inputs.size() - captured_count(node_); }

  Change set_input(size_t place, const Tensor& value) {
    std::string name = text("given{}", place);
    while (find_given(case_, name) != nullptr) name += '_';
    set_given(case_, name, value);
    if (const size_t own = own_input_count(); place >= own) {
      node_.inputs.insert(node_.inputs.begin() + static_cast<std::ptrdiff_t>(own), place + 1 - own, "");
    }
    const std::string old = std::exchange(node_.inputs[place], name);
    erase_if_unread(case_, old);
    return text("input {} is {} {}", place, old.empty() ? "an added" : "another", value.type());
  }

  Change graft_input(const Case& donor, const Model::Node& twin) {
    if (twin.inputs.size() < 2) return std::nullopt;
    const size_t place = 1 + index(twin.inputs.size() - 1);
    const Tensor* value = find_given(donor, twin.inputs[place]);
    return value == nullptr ? std::nullopt : set_input(place, *value);
  }

  // The next one, or one past the operator's last.
  Change add_input() {
    const Tensor* last = node_.inputs.empty() ? nullptr : find_given(case_, node_.inputs.back());
    const size_t ports = op_ != nullptr && one_in(2) ? op_->schema().inputs.size() : 0;
    return set_input(std::max(own_input_count(), ports), last != nullptr ? Tensor(*last) : Tensor::list({1}));
  }

  static std::string leave_out(Strings& names, size_t place) {
    std::string name = std::exchange(names[place], "");
    while (!names.empty() && names.back().empty()) names.pop_back();
    return name;
  }

  Change remove_input() {
    const size_t place = index(std::max<size_t>(1, own_input_count()));
    if (place >= own_input_count() || node_.inputs[place].empty()) return std::nullopt;
    erase_if_unread(case_, leave_out(node_.inputs, place));
    return text("input {} is left out", place);
  }

  Change add_output() {
    if (op_ != nullptr) node_.outputs.resize(std::max(node_.outputs.size(), op_->schema().outputs.size()));
    node_.outputs.push_back(text("added{}_{}", &node_ - model_.nodes.data(), node_.outputs.size()));
    return text("output {} is added", node_.outputs.size() - 1);
  }

  // A model with no output left would prove nothing.
  Change remove_output() {
    if (node_.outputs.size() < 2 || model_.outputs.size() < 2) return std::nullopt;
    const size_t place = index(node_.outputs.size());
    if (node_.outputs[place].empty()) return std::nullopt;
    const std::string name = leave_out(node_.outputs, place);
    std::erase_if(model_.outputs, [&](const Model::Value& output) { return output.name == name; });
    return text("output {} is left out", place);
  }

  Change change_declared_output() {
    const std::string name = node_.outputs.empty() ? "" : node_.outputs[index(node_.outputs.size())];
    if (name.empty()) return std::nullopt;
    const auto found = std::ranges::find(model_.outputs, name, &Model::Value::name);
    if (found == model_.outputs.end()) {
      const TensorType guess{all_dtypes[index(all_dtypes.size())], {11}};
      model_.intermediates.push_back({name, DeclaredType::exactly(guess)});
      return text("{} is declared as {}", name, guess);
    }
    Model::Value& output = *found;
    const std::optional<TensorType> old = output.type.fixed();
    if (!old) return std::nullopt;
    TensorType type = *old;
    switch (type.shape.empty() ? index(2) : index(4)) {
      case 0: type.dtype = all_dtypes[index(all_dtypes.size())]; break;
      case 1: type.shape.push_back(1); break;
      case 2: std::swap(type.shape.front(), type.shape.back()); break;
      default: type.shape[index(type.rank())] ^= 1;
    }
    if (type == old) return std::nullopt;
    output.type = DeclaredType::exactly(type);
    return text("{} is declared as {} in place of {}", output.name, type, *old);
  }

  const Scramble* scramble_;
  Case& case_;
  Model& model_;
  Random& random_;
  Model::Node& node_;
  const Operator* op_;  // Null for an unknown one.
};

}  // namespace

std::optional<std::string> mutate(Case& mutant, Mutation mutation, Random& random, const Case* donor) {
  if (mutant.model->nodes.empty()) return std::nullopt;
  return Mutator(mutant, random).apply(mutation, donor);
}

std::optional<std::string> mutate_wildly(Case& mutant, Mutation mutation, Random& random, const Scramble& scramble) {
  if (mutant.model->nodes.empty()) return std::nullopt;
  return Mutator(mutant, random, &scramble).apply(mutation, nullptr);
}

}  // namespace assay
