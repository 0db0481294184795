#pragma once

#include <string>
#include <vector>

#include "conformance/generate/draft.h"
#include "conformance/generate/sizes.h"

namespace assay {

// What a generator adds one valid layer with. The same generator makes a layer case, where everything is fresh, and
// grows a graph, where the data comes from another layer. So it proposes a shape, takes the one that data() gives,
// and derives the attributes and the other inputs from that.
class LayerBuilder {
 public:
  using Slots = std::vector<OutputSlot>;

  // The graph that the layer joins.
  struct Surroundings {
    OutputSlot data;  // None for a layer that starts from an input.
    Slots tensors;    // Those that may serve as further operands.
  };

  LayerBuilder(Draft& target, Draw& choices, DType element_type, SizeClass size_class,
               const Surroundings* surroundings = nullptr)
      : draft(target), draw(choices), dtype(element_type), size(size_class), surroundings_(surroundings) {}

  Draft& draft;
  Draw& draw;
  const DType dtype;
  const SizeClass size;
  std::string variant;  // See Case::variant.
  // Sizes of float operands at which the layer's result overflows, if it can. Some layer cases get such operands.
  std::vector<double> overflow_sizes;
  // Whether a result may have another shape in each data set. A graph then builds nothing on it.
  bool has_varying_shape = false;

  bool is_in_graph() const { return surroundings_ != nullptr; }
  // Whether to take a form that only the newest opsets have. Never in a graph, since a runtime that lacks the opset
  // would then decline all the other layers too.
  bool takes_newest_form(int64_t percent) { return !is_in_graph() && draw.percent(percent); }
  Ints extents(size_t count, int64_t most = 8192);
  // In a graph, the data's own rank if that is in range.
  size_t rank(size_t least, size_t most);
  const Shape& shape(OutputSlot slot) const { return draft.graph.type(slot).shape; }

  // In a graph these two give plain normal values, since a whole graph must stay meaningful.
  Values numbers();     // For arithmetic: of varied scale and sign.
  Values bits() const;  // For data movement.

  // The layer's run-time data. In a graph it is another layer's output, of the proposed rank but its own extents.
  OutputSlot data(const Shape& proposal, const Values& values);
  // Of exactly this type: an input, a constant, or in a graph perhaps an existing tensor.
  OutputSlot operand(const Shape& shape, const Values& values);
  // The same, but never an existing tensor, so the values hold.
  OutputSlot parameter(const Shape& shape, const Values& values) { return parameter(TensorType{dtype, shape}, values); }
  OutputSlot parameter(const TensorType& type, const Values& values) { return parameter(draft.sample(type, values)); }
  OutputSlot parameter(Samples samples);
  // A list that decides a shape: usually a constant, sometimes an input.
  OutputSlot setting(const Ints& values, DType list_dtype = DType::i64);

  // Adds the layer, and picks at least one of its outputs as results.
  void emit(Operator op, const Slots& inputs, size_t output_count = 0);
  // The same with just these results.
  void emit_outputs(Operator op, const Slots& inputs, const std::vector<size_t>& outputs);
  void keep_first_result() { results_.resize(1); }
  const Slots& results() const { return results_; }

 private:
  Shape regrouped(Shape shape, size_t new_rank);

  const Surroundings* surroundings_;
  Slots results_;
};

}  // namespace assay
