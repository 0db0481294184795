#pragma once

#include <map>

#include "conformance/case/case.h"
#include "conformance/case/random.h"
#include "engine/model/model.h"

namespace assay {

// What the user says about the inputs of a model that comes with no data, as typed.
struct InputChoices {
  Strings files;       // [NAME=]FILE, in .pb or .npy format. Those with no name take the free inputs in order.
  Strings dimensions;  // SYMBOL=EXTENT
  Strings ranges;      // NAME=LOW:HIGH

  bool empty() const { return files.empty() && dimensions.empty() && ranges.empty(); }
};

// One tensor for each input. What is not given is drawn: an open batch dimension is 1 and any other 16; floats are
// standard normal; integers span the table that they index, or else are 0 or 1, which suits lengths and masks alike.
// BadInput if a choice does not fit the model, or too little of an input is declared.
Tensors make_inputs(const Model& model, const InputChoices& choices, Random& random);

}  // namespace assay
