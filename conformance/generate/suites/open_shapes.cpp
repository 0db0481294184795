#include "conformance/generate/suites/open_shapes.h"

#include <algorithm>
#include <set>

#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "conformance/case/validation.h"
#include "conformance/case/value_rules.h"
#include "engine/graph/import.h"
#include "engine/graph/opsets.h"
#include "engine/ops/boundary.h"
#include "engine/ops/from_shape.h"

namespace assay {
namespace {

constexpr int64_t most_given_elements = 8192;
constexpr int64_t most_grown_elements = 60'000;
constexpr size_t most_seeds = 6;

using GivenAxis = std::pair<std::string, size_t>;

// Axes that have one extent, and change together.
struct FreeDimension {
  std::set<GivenAxis> axes;
  int64_t extent = 0;
  int64_t larger = 0;  // Another extent that the model takes.
  std::string symbol;
};
using FreeDimensions = std::vector<FreeDimension>;

template <class T>
void shuffle(std::vector<T>& list, Random& random) {
  for (int64_t i = 1; i < std::ssize(list); ++i) std::swap(list[i], list[random.between(0, i)]);
}

// Each element comes from a random place along the changed axes, so the values stay in their domain.
Tensor resampled(const Tensor& old, const Shape& shape, Random& random) {
  if (shape == old.shape()) return old;
  Tensor tensor({old.dtype(), shape});
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  const Ints strides = row_major_strides(old.shape());
  for_each_index(shape, [&](const Ints& index, int64_t position) {
    int64_t from = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t extent = old.shape()[axis];
      from += strides[axis] * (extent == shape[axis] ? index[axis] : random.between(0, extent - 1));
    }
    std::ranges::copy(old.element_bytes(from), bytes.subspan(position * size_of(old.dtype())).begin());
  });
  return tensor;
}

// An empty batch is ordinary, and so is an empty cache that is joined to something. A mean of nothing, or a window
// that holds only padding, is for the operator's own generator to make.
bool makes_something_of_nothing(const Graph& graph, const Layer& layer) {
  if (layer.output_count() == 0 || layer.op.schema().has_variadic_inputs() || ops::reads_only_type(layer.op))
    return false;
  const auto is_empty = [&](OutputSlot source) {
    return source && graph.type(source).size() == 0 && !graph.layer(source.layer).op.is<ops::Constant>();
  };
  return std::ranges::any_of(layer.sources(), is_empty) && !graph.node(layer.id()).is_empty();
}

bool takes_inputs(const Model& model, const Tensors& inputs) {
  try {
    Graph graph = typed_graph({.model = model, .data = {{inputs}}});
    int64_t elements = 0;
    for (const LayerId id : graph.layers()) {
      const Layer& layer = graph.layer(id);
      if (makes_something_of_nothing(graph, layer) || opset_need(graph, layer).opset > model.opsets.at(""))
        return false;
      if (layer.output_count() > 0) elements += graph.type({id, 0}).size();
    }
    check_given_values(graph, inputs);
    return elements <= most_grown_elements && !find_stale_shape(model, graph);
  } catch (const Error&) {
    return false;
  }
}

class ShapeOpener {
 public:
  ShapeOpener(const Case& fixed, Random& random) : fixed_(fixed), random_(random) {
    for (const std::string& name : given_names(fixed)) {
      const Tensor& value = *find_given(fixed, name);
      if (value.size() == 0 || port_reading(fixed, name).port.is_static) continue;
      for (size_t axis = 0; axis < value.shape().size(); ++axis) axes_.emplace_back(name, axis);
    }
  }

  std::optional<Case> run() {
    std::vector<GivenAxis> seeds = axes_;
    std::erase_if(seeds, [&](const GivenAxis& axis) { return is_constant(fixed_, axis.first); });
    shuffle(seeds, random_);
    seeds.resize(std::min(seeds.size(), most_seeds));
    const size_t wanted = random_.between(1, 2);
    for (const GivenAxis& seed : seeds) {
      if (free_.size() < wanted) try_to_free(seed);
    }
    if (free_.empty()) return std::nullopt;

    Case open = declaring(free_);
    std::vector<DataSet> sets{open.data[0]};
    for (const Ints& extents : draw_extents()) {
      if (std::optional<Tensors> inputs = inputs_at(open, free_, extents)) sets.push_back({std::move(*inputs)});
    }
    if (sets.size() == 1) return std::nullopt;
    shuffle(sets, random_);
    sets.push_back(open.data.back());
    open.data = std::move(sets);
    declare_outputs(open);
    open.model.edit().metadata.erase(std::string(independent_operands_key));
    return open;
  }

 private:
  const Shape& shape_of(const GivenAxis& axis) const { return find_given(fixed_, axis.first)->shape(); }

  // The seed alone; with the axes of its extent in other inputs, from the front, the back or anywhere; and then the
  // same with those of constants, which become inputs.
  std::vector<std::set<GivenAxis>> groups_around(const GivenAxis& seed) const {
    std::vector<std::set<GivenAxis>> groups(7, {seed});
    for (const GivenAxis& axis : axes_) {
      if (shape_of(axis)[axis.second] != shape_of(seed)[seed.second] || is_free(axis)) continue;
      const std::array joins{axis.second == seed.second,
                             shape_of(axis).size() - axis.second == shape_of(seed).size() - seed.second,
                             axis.first != seed.first};
      for (size_t i = 0; i < joins.size(); ++i) {
        if (joins[i]) groups[4 + i].insert(axis);
        if (joins[i] && !is_constant(fixed_, axis.first)) groups[1 + i].insert(axis);
      }
    }
    return groups;
  }

  bool is_free(const GivenAxis& axis) const {
    return std::ranges::any_of(free_, [&](const FreeDimension& dimension) { return dimension.axes.contains(axis); });
  }

  void try_to_free(const GivenAxis& seed) {
    if (is_free(seed)) return;
    const int64_t extent = shape_of(seed)[seed.second];
    // Past a vector's width, where another kernel may take over.
    const std::array larger{extent + 1, 2 * extent, 3 * extent,
                            extent < 16 ? 16 / extent * extent + extent : 2 * extent};
    const std::string symbol = random_.between(0, 3) == 0 ? "" : free_.empty() ? "N" : "M";
    FreeDimensions tried = free_;
    tried.push_back({{}, extent, larger.at(random_.between(0, std::ssize(larger) - 1)), symbol});
    Ints extents;
    for (const FreeDimension& dimension : tried) extents.push_back(dimension.larger);
    std::set<std::set<GivenAxis>> seen;
    for (const std::set<GivenAxis>& group : groups_around(seed)) {
      if (!seen.insert(group).second) continue;
      tried.back().axes = group;
      const Case open = declaring(tried);
      if (!inputs_at(open, tried, extents)) continue;
      free_ = std::move(tried);
      return;
    }
  }

  Case declaring(const FreeDimensions& dimensions) const {
    Case open = fixed_;
    undeclare_outputs(open);
    for (const FreeDimension& dimension : dimensions) {
      for (const auto& [name, axis] : dimension.axes) {
        if (is_constant(open, name)) make_input(open, name);
        Model::Value& input = *std::ranges::find(open.model.edit().inputs, name, &Model::Value::name);
        input.type.dimensions.value()[axis] = {.symbol = dimension.symbol};
      }
    }
    return open;
  }

  // None if the model does not take them, or they are too large.
  std::optional<Tensors> inputs_at(const Case& open, const FreeDimensions& dimensions, const Ints& extents) {
    Tensors inputs = open.data[random_.between(0, std::ssize(open.data) - 1)].inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Shape shape = inputs[i].shape();
      for (size_t which = 0; which < dimensions.size(); ++which) {
        for (const auto& [name, axis] : dimensions[which].axes) {
          if (name == open.model->inputs[i].name) shape[axis] = extents[which];
        }
      }
      // Many axes of one extent grow together.
      if (element_count(shape) > most_grown_elements) return std::nullopt;
      inputs[i] = resampled(inputs[i], shape, random_);
    }
    return takes_inputs(*open.model, inputs) ? std::optional(std::move(inputs)) : std::nullopt;
  }

  // For each further data set, the extent of each free dimension.
  std::vector<Ints> draw_extents() {
    Ints first;
    Ints larger;
    for (const FreeDimension& dimension : free_) {
      first.push_back(dimension.extent);
      larger.push_back(dimension.larger);
    }
    const auto with_one_at = [&](int64_t extent) {
      Ints extents = first;
      extents[random_.between(0, std::ssize(extents) - 1)] = extent;
      return extents;
    };
    std::vector<Ints> all{larger, with_one_at(1)};
    // As many elements as before, in another shape.
    all.emplace_back(first.rbegin(), first.rend());
    if (random_.between(0, 2) == 0) all.push_back(with_one_at(0));
    std::erase(all, first);
    return all;
  }

  const Case& fixed_;
  Random& random_;
  std::vector<GivenAxis> axes_;
  FreeDimensions free_;
};

}  // namespace

std::optional<Case> with_open_shapes(const Case& fixed, Random& random) {
  if (given_elements(fixed) > most_given_elements) return std::nullopt;
  return ShapeOpener(fixed, random).run();
}

}  // namespace assay
