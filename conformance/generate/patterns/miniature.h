#pragma once

#include "conformance/case/case.h"

namespace assay {

// The same nodes on small tensors, with one data set. Extents shrink together with their multiples, wherever they
// stand, so 12 heads of 32 in a width of 384 stay heads of a width. What cannot shrink stays as it is.
// It throws as examine() does, and InvalidGraph if the case is not valid.
Case miniature_of(Case source);

}  // namespace assay
