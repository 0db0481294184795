#pragma once

#include "backends/onednn/primitives/pointwise.h"

// Reductions of f32 views that are not empty, as parts of larger layers.
namespace assay::onednn {

// `to` is dense, and has the shape of `from` with some extents at 1.
void reduce(Program& program, Algorithm algorithm, const View& from, const View& to);
// Over the given axes, which the dense result keeps with extent 1.
View reduced(Program& program, Algorithm algorithm, const View& from, const Ints& axes);

// |x| ^ p, in a new dense view.
View norm_terms(Program& program, const View& x, int64_t p);
// sums ^ (1 / p)
void norm_root(Program& program, const View& sums, int64_t p, const View& to);

}  // namespace assay::onednn
