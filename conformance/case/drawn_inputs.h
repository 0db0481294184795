#pragma once

#include <set>

#include "conformance/case/case.h"
#include "conformance/case/dimensions.h"
#include "conformance/case/random.h"
#include "engine/model/model.h"

namespace assay {

// What the user says about the inputs of a model that comes with no data, as typed.
struct InputChoices {
  Strings files;       // [NAME=]FILE, in .pb or .npy format. Those with no name take the free inputs in order.
  Strings dimensions;  // SYMBOL=N or SYMBOL=LOW:HIGH[:STEP]
  Strings ranges;      // NAME=LOW:HIGH

  bool empty() const { return files.empty() && dimensions.empty() && ranges.empty(); }
};

struct InputGuesses {
  Extents extents;  // For open dimensions. One that is not listed is 1 if it is a batch, and otherwise 16.
  std::set<std::string> divisors;  // Inputs that are drawn positive.
};

// Those that the choices do not fix, with the bounds that they set.
std::vector<OpenDimension> open_dimensions(const Model& model, const InputChoices& choices);

// One tensor for each input. What is not given is drawn: floats are standard normal; integers span the table that they
// index, or else are 0 or 1, which suits lengths and masks alike.
// BadInput if a choice does not fit the model, or too little of an input is declared.
Tensors make_inputs(const Model& model, const InputChoices& choices, Random& random, const InputGuesses& guesses = {});

}  // namespace assay
