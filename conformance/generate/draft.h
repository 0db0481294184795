#pragma once

#include <array>
#include <map>
#include <string>

#include "conformance/case/case.h"
#include "conformance/case/values.h"
#include "engine/graph/builder.h"
#include "engine/op/operator.h"

namespace assay {

// A tensor's values in each of a case's two data sets.
using Samples = std::array<Tensor, 2>;

// A case under construction: a typed graph, and the values of its inputs.
class Draft {
 public:
  // Without a seed the samples are zeros, which is enough to see what layers a generator makes.
  explicit Draft(std::optional<uint64_t> value_seed) : random_(value_seed.value_or(0)), is_blank_(!value_seed) {}
  Draft(const Draft&) = delete;

  Graph graph;
  GraphBuilder builder{graph};
  std::map<std::string, std::string, std::less<>> metadata;

  Samples sample(const TensorType& type, const Values& values);
  Random& random() { return random_; }
  // If `is_bound`, the samples are equal and decide a shape.
  OutputSlot feed(Samples samples, bool is_bound = false);
  OutputSlot constant(Tensor value);
  // As GraphBuilder::add_multi(). Where a layer's types depend on values, it takes those of the first data set.
  GraphBuilder::Slots add(Operator op, const GraphBuilder::Slots& inputs, size_t output_count = 0);
  void expose(OutputSlot slot);
  // The samples of an input.
  const Samples& fed(LayerId input) const { return samples_.at(input); }
  // Scatters special values over every float input.
  void add_special_values();
  // The same for numbers of about this size.
  void add_large_values(double size);

  // Takes back every layer from this id on.
  void erase_from(LayerId first);

  // The model and its data; the caller names the case.
  Case finish(Operator::Listing attributes) const;

 private:
  Random random_;
  bool is_blank_;
  std::map<LayerId, Samples> samples_;
};

}  // namespace assay
