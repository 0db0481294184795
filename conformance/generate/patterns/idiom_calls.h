#pragma once

#include "conformance/generate/draft.h"
#include "conformance/generate/draw.h"
#include "conformance/generate/patterns/idiom_value.h"

namespace assay {

// Where an idiom is being built.
struct IdiomSite {
  Draft& draft;
  Draw& draw;
  DType dtype;              // Of its data.
  std::string_view any_op;  // What any() stands for. If it is empty, one is drawn.
  OutputSlot data;          // In a graph, a tensor that may serve as its data.
};

// Adds what a call stands for: an operator's layer, or one of the functions in idioms/README.md.
// InvalidGraph if the layer is not valid. std::invalid_argument if the call makes no sense.
IdiomValue call_in_idiom(IdiomSite& site, const std::string& name, const IdiomArguments& arguments);

}  // namespace assay
