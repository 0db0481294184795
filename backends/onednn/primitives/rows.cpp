#include "backends/onednn/primitives/rows.h"

#include <algorithm>

#include "backends/onednn/primitives/copy.h"

namespace assay::onednn {

View reduced(Program& program, Algorithm algorithm, const View& from, const Ints& axes) {
  Shape kept = from.shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  View to = program.temporary(kept);
  reduce(program, algorithm, from, to);
  return to;
}

void reduce(Program& program, Algorithm algorithm, const View& from, const View& to) {
  if (from.size() == to.size()) return copy(program, from, to);
  // Generated code reduces only the innermost axes.
  Permutation reduced_last = identity_permutation(from.rank());
  std::stable_partition(reduced_last.begin(), reduced_last.end(), [&](int64_t axis) { return to.shape[axis] > 1; });
  const Memory source =
      plain(dense(program, from.transposed(reduced_last)).reshaped({to.size(), from.size() / to.size()}));
  const Memory target = plain(to.reshaped({to.size(), 1}));
  program.add({describe<dnnl::reduction>({}, algorithm, source.desc, target.desc, 0.0F, 0.0F),
               {{DNNL_ARG_SRC, source}},
               {{DNNL_ARG_DST, target}}});
}

View norm_terms(Program& program, const View& x, int64_t p) {
  View terms = program.temporary(x.shape);
  eltwise(program, {p == 2 ? Algorithm::eltwise_square : Algorithm::eltwise_abs}, x, terms);
  if (p > 2) eltwise(program, {Algorithm::eltwise_pow, 1, static_cast<float>(p)}, terms, terms);
  return terms;
}

void norm_root(Program& program, const View& sums, int64_t p, const View& to) {
  eltwise(program, {Algorithm::eltwise_pow, 1, 1 / static_cast<float>(p)}, sums, to);
}

}  // namespace assay::onednn
