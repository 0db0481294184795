#pragma once

#include "conformance/generate/invalid/mutation.h"

// The changes that only a fuzzer needs. The invalid suite keeps a case's operators, edges and opset as they are.
namespace assay::fuzz {

// Changes a node's operator or where an input comes from, appends a node, adds an attribute of an older opset, changes
// the opset, and so on.
void restructure(Case& mutant, Random& random, const Scramble& scramble);

// The outputs become those that still exist, and every result that nothing reads. Unread given tensors go.
void expose_results(Case& mutant);

}  // namespace assay::fuzz
