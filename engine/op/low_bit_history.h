#pragma once

#include <algorithm>

#include "engine/op/history.h"

namespace assay {

// What Reshape and the other operators that only move elements take. So far none of them takes a 6-bit float.
inline constexpr DTypeSet movable_dtypes = dtypes::any - dtypes::float6s;

// `others`, with the opsets at which ONNX gave the operator each low-bit type. Only the first of those differs among
// operators.
inline History with_low_bit_types(int64_t float8_opset, History others = {}) {
  others.insert(others.end(), {{float8_opset, history::NewTypes{dtypes::float8s}},
                               {21, history::NewTypes{{DType::i4, DType::u4}}},
                               {23, history::NewTypes{{DType::f4e2m1}}},
                               {24, history::NewTypes{{DType::f8e8m0}}},
                               {25, history::NewTypes{{DType::i2, DType::u2}}},
                               {28, history::NewTypes{dtypes::float6s}}});
  std::ranges::stable_sort(others, {}, &OpsetChange::opset);
  return others;
}

}  // namespace assay
