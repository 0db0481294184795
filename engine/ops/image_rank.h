#pragma once

#include "engine/op/rule.h"

namespace assay::ops {

// For an input that ONNX describes as N x C x D1 x ... x Dn. It does not say that n is at least 1, so rank 2 is told
// apart from the ranks that are plainly wrong.
inline void require_image_rank(std::string_view input, const Shape& shape) {
  require(shape.size() != 2, rules::rank.open_because("ONNX does not ask this operator's input for a spatial axis"),
          "{} has shape {}, with no spatial axis", input, shape);
  require_rank(input, shape, 3);
}

}  // namespace assay::ops
