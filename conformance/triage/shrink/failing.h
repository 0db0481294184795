#pragma once

#include "conformance/triage/shrink/cure.h"
#include "conformance/triage/shrink/symptom.h"

// A failing case in the form that triage edits, and the single experiments on one.
namespace assay::shrink {

// The case of the ExpectedCase, which must have a graph, with nothing but its model and its inputs.
Case shrinkable_case(const ExpectedCase& expected_case);
// The elements of its largest tensor, in the first data set.
int64_t elements_in(const Case& source);
// Whether the reference gives the same in every node of both.
bool have_equal_results(const Case& a, const Case& b);

struct Failing {
  Case tried;
  Symptom symptom;
  Cure cure;
  bool varies = false;  // Another run gave other wrong values, or none. So the order of its error says nothing.

  // Whether some switch is known to cure it.
  bool is_curable() const { return cure && !cure->empty(); }
};

// Runs the case once. None if it is not valid.
std::optional<Symptom> observe(const Case& source, Target& target);
// Sets `cure` and `varies`, by running it again and with the backend's switches off.
void find_cure(Failing& failing, Target& target);

}  // namespace assay::shrink
