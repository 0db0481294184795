#pragma once

#include "conformance/generate/patterns/idiom.h"
#include "conformance/generate/patterns/idiom_calls.h"

namespace assay {

// Adds one form of the idiom to the site's draft, and returns its results: the tensors that its lines give and that no
// layer reads. InvalidGraph if the choices that were drawn do not fit together; the draft may then hold some layers.
// BadInput names a line that makes no sense.
IdiomTensors build_idiom(const Idiom& idiom, IdiomSite site, const IdiomLibrary& library = idiom_library());

}  // namespace assay
