#include "conformance/generate/domains.h"

#include <cmath>

#include "engine/ops/elementwise.h"
#include "engine/tensor/float_range.h"

namespace assay {
namespace {

Values values_in(Domain domain, LayerBuilder& s) {
  const double most = s.draw.percent(70) ? 8 : s.dtype == DType::f16 ? 1e3 : 1e12;
  switch (domain) {
    case Domain::positive: return Values::positive(1 / most, most);
    case Domain::nonzero: return Values::magnitudes(1 / most, most);
    case Domain::above_one: return Values::positive(1, most);
    default: return Values::uniform(-1, 1);
  }
}

}  // namespace

OutputSlot data_in(Domain domain, LayerBuilder& s, const Shape& proposal) {
  if (!s.is_in_graph()) return s.data(proposal, values_in(domain, s));
  using Function = ops::Unary::Function;
  GraphBuilder& builder = s.draft.builder;
  const OutputSlot x = s.data(proposal, Values::normal());
  if (domain == Domain::within_one) return builder.add(ops::Unary{Function::sigmoid}, {x});
  const OutputSlot magnitude = builder.add(ops::Unary{Function::abs}, {x});
  const Tensor margin = Tensor::of_reals({s.dtype, {}}, {domain == Domain::above_one ? 1.5 : 0.5});
  return builder.add(ops::add, {magnitude, s.draft.constant(margin)});
}

std::vector<double> overflow_sizes(Growth growth, DType dtype) {
  const double highest = highest_float(dtype);
  if (growth == Growth::exponential) return {std::log(highest), std::log(highest), highest};
  // A product overflows with two large factors, or with a huge one and an ordinary one.
  return growth == Growth::product ? std::vector{std::sqrt(highest), highest} : std::vector{highest};
}

}  // namespace assay
