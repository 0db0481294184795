#include "conformance/triage/shrink/complexity.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/triage/shrink/lists.h"
#include "conformance/triage/shrink/variation.h"
#include "engine/model/subgraphs.h"

namespace assay::shrink {
namespace {

void count_nodes(Complexity& counted, const Case& source) {
  std::set<std::string> read;
  for (const Model::Node& node : source.model->nodes) {
    ++counted.nodes;
    counted.specific_nodes += is_stand_in(node) ? 0 : 1;
    for (const Model::Node* inner : inner_nodes(node)) counted.inner_nodes += is_copy(*inner) ? 0 : 1;
    counted.attributes += attribute_complexity(node);
    counted.swapped_operands += has_swapped_operands(source, node) ? 1 : 0;
    for (int64_t i = 0; i < std::ssize(node.outputs); ++i)
      counted.outputs += is_output(source, node.outputs[i]) ? i + 1 : 0;
    for (const std::string& name : node.inputs) {
      counted.operands += name.empty() ? 0 : 1;
      counted.shared_operands += find_given(source, name) != nullptr && !read.insert(name).second ? 1 : 0;
    }
  }
}

void count_tensors(Complexity& counted, const Case& source) {
  for (const std::string& name : given_names(source)) {
    counted.types += type_complexity(find_given(source, name)->dtype());
    counted.unusual_bindings += is_constant(source, name) != port_reading(source, name).port.is_static ? 1 : 0;
    for (const Tensor& value : given_values(source, name)) {
      double elements = 1;
      for (const int64_t extent : value.shape()) elements *= static_cast<double>(std::max<int64_t>(1, extent));
      counted.elements += elements;
      counted.empty_tensors += value.size() == 0 ? 1 : 0;
    }
  }
  for (const Model::Value& output : source.model->outputs) {
    const std::optional<TensorType> type = output.type.fixed();
    counted.empty_tensors += type && std::ranges::count(type->shape, 0) > 0 ? 1 : 0;
  }
}

void count_integers(Complexity& counted, const Case& source) {
  for (const IntegerList& list : integer_lists(source)) {
    for (const int64_t entry : list.read(source)) {
      ++counted.list_entries;
      counted.negative_entries += entry < 0 ? 1 : 0;
      counted.magnitudes.push_back(entry < 0 ? -static_cast<uint64_t>(entry) : static_cast<uint64_t>(entry));
    }
  }
  std::ranges::sort(counted.magnitudes, std::greater());
}

}  // namespace

Complexity complexity_of(const Case& source) {
  Complexity counted{.has_old_opset = !opset_variations(source).empty(),
                     .data_sets = std::ssize(source.data),
                     .has_open_dimensions = !has_fixed_inputs(source),
                     .values = value_complexity(source)};
  count_nodes(counted, source);
  count_tensors(counted, source);
  count_integers(counted, source);
  return counted;
}

}  // namespace assay::shrink
