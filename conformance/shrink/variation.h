#pragma once

#include "conformance/specimen/specimen.h"

namespace assay::shrink {

// Something that is true of a case, by a name that is the same in every case: "Pad.mode=reflect", "Conv.X[1]", "NaN".
struct Trait {
  std::string name;
  // A decisive trait tells one cause from another. The rest, such as a small extent, mostly just let a fault show.
  bool is_decisive = false;
  int64_t amount = 1;
};

// One step to a simpler case. If that passes, the failure needs the trait which the step takes away.
struct Variation {
  Trait removes;       // Has no name if the step changes many things, or nothing of note.
  std::string change;  // Completes "passes if".
  // Edits a copy of the specimen that the variation was listed for. The result need not be valid.
  Edit apply;
  bool omits = false;  // It leaves out an attribute or an input.
};
using Variations = std::vector<Variation>;

// Each kind is listed with the boldest steps first. Together they are also the list of a case's traits.
Variations output_variations(const Specimen& specimen);
Variations type_variations(const Specimen& specimen);
Variations operand_variations(const Specimen& specimen);
Variations attribute_variations(const Specimen& specimen);
Variations binding_variations(const Specimen& specimen);
Variations value_variations(const Specimen& specimen);
Variations sign_variations(const Specimen& specimen);
Variations extent_variations(const Specimen& specimen);
Variations rank_variations(const Specimen& specimen);
Variations element_variations(const Specimen& specimen);
Variations naming_variations(const Specimen& specimen);

// The one kind of step that is never taken: an operand that a runtime might treat apart becomes a constant.
Variations constant_variations(const Specimen& specimen);
// Steps the other way, each of which makes one axis about `factor` times as long, or else one longer.
Variations enlargements(const Specimen& specimen, int64_t factor);

}  // namespace assay::shrink
