#include "conformance/generate/patterns/miniature.h"

#include <algorithm>
#include <set>

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

constexpr int64_t small_extent = 8;
// No extent shrinks below this, so indices below it stay in range.
constexpr int64_t least_shrunk_extent = 3;

using NumberChange = std::function<int64_t(int64_t)>;

// A short list of i64, such as a Reshape's target or a Slice's ends.
bool may_hold_extents(const Tensor& tensor) {
  return tensor.dtype() == DType::i64 && tensor.shape().size() <= 1 && tensor.size() <= small_extent;
}

// With its first elements.
void change_extents(Tensor& tensor, bool is_fixed, const NumberChange& change) {
  Shape shape = tensor.shape();
  std::ranges::transform(shape, shape.begin(), change);
  if (shape != tensor.shape()) {
    const auto bytes = static_cast<size_t>(element_count(shape) * size_of(tensor.dtype()));
    tensor = Tensor({tensor.dtype(), shape}, tensor.bytes().first(bytes));
  } else if (is_fixed && may_hold_extents(tensor)) {
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_integer(i, change(tensor.integer(i)));
  }
}

// Every number that may be an extent.
void change_extents(Case& edited, const NumberChange& change) {
  for (const std::string& name : given_names(edited)) {
    const bool is_fixed = is_constant(edited, name);
    change_given(edited, name, [&](Tensor& value, size_t /*set*/) { change_extents(value, is_fixed, change); });
  }
  for (Model::Node& node : edited.model.edit().nodes) {
    const Operator* op = find_operator(node.domain, node.op_type);
    for (const AttributeSpec& spec : op != nullptr ? op->attribute_specs() : std::vector<AttributeSpec>()) {
      const auto found = node.attributes.find(spec.name);
      if (found == node.attributes.end() || spec.role == Role::dtype) continue;
      if (auto* one = std::get_if<int64_t>(&found->second)) *one = change(*one);
      if (auto* list = std::get_if<Ints>(&found->second)) std::ranges::transform(*list, list->begin(), change);
    }
  }
}

std::set<int64_t> large_extents(Case edited) {
  std::set<int64_t> extents;
  change_extents(edited, [&](int64_t number) {
    if (number > small_extent && number < INT32_MAX) extents.insert(number);
    return number;
  });
  return extents;
}

// Without its least factor. A prime has none to lose.
int64_t shrunk_extent(int64_t extent) {
  for (int64_t factor = 2; factor * factor <= extent; ++factor) {
    if (extent % factor == 0) return extent / factor;
  }
  return small_extent - 1;
}

bool shrink_one_extent(Case& edited) {
  for (const int64_t extent : large_extents(edited)) {
    Case smaller = edited;
    change_extents(smaller, [extent, shrunk = shrunk_extent(extent)](int64_t number) {
      const bool is_multiple = number % extent == 0 && number > INT32_MIN && number < INT32_MAX;
      return is_multiple ? number / extent * shrunk : number;
    });
    if (examine(smaller).violation) continue;
    edited = std::move(smaller);
    return true;
  }
  return false;
}

// Exporters write most constants as nodes, and only a given tensor can be varied.
void make_constants_given(Case& edited) {
  Model& model = edited.model.edit();
  std::erase_if(model.nodes, [&](const Model::Node& node) {
    const Operator* op = find_operator(node.domain, node.op_type);
    if (op == nullptr || !op->is<ops::Constant>() || node.attributes.size() != 1) return false;
    const auto* value = std::get_if<Tensor>(&node.attributes.begin()->second);
    if (value == nullptr || is_output(edited, node.outputs.at(0))) return false;
    model.initializers.push_back({node.outputs[0], *value});
    return true;
  });
}

void keep_indices_low(Case& edited) {
  for (const std::string& name : given_names(edited)) {
    const bool is_fixed = is_constant(edited, name);
    change_given(edited, name, [&](Tensor& value, size_t /*set*/) {
      const bool may_be_indices = value.dtype() == DType::i64 || (value.dtype() == DType::i32 && !is_fixed);
      for (int64_t i = 0; may_be_indices && !may_hold_extents(value) && i < value.size(); ++i)
        value.set_integer(i, value.integer(i) % least_shrunk_extent);
    });
  }
}

}  // namespace

Case miniature_of(Case source) {
  source.data = {{.inputs = source.data.at(0).inputs}};
  source.tolerance.reset();
  source.model.edit().intermediates.clear();
  fix_inputs(source);
  undeclare_outputs(source);
  make_constants_given(source);
  Case lowered = source;
  keep_indices_low(lowered);
  if (!examine(lowered).violation) source = std::move(lowered);
  while (shrink_one_extent(source)) {
  }
  declare_outputs(source);
  return source;
}

}  // namespace assay
