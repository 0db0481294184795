#pragma once

#include "engine/op/rule.h"

namespace assay::ops {

// Any number of groups divides no channels, but kernels make an axis of it.
inline void require_addressable_groups(Shape shape, int64_t groups) {
  if (element_count(shape) > 0) return;
  shape.push_back(groups);
  require(is_addressable(shape), rules::size_overflow, "{} groups are too many", groups);
}

}  // namespace assay::ops
