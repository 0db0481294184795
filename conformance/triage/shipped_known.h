#pragma once

#include "conformance/triage/known_file.h"
#include "engine/backend/runtime.h"

// The known failures that come with Assay. Those of an outside runtime are in share/assay/known/RUNTIME/VERSION.json.
namespace assay {

// For the built-in backends.
KnownEntries load_builtin_known();

// The outside runtimes that have some, in lower case and sorted.
Strings runtimes_with_shipped_known();

struct ShippedEntries {
  KnownEntries entries;
  Strings gaps;  // For people: why a backend gets none.
};

// The entries for `runtime` that apply to one of the running backends. BadInput if Assay has none for that runtime at
// any version.
ShippedEntries load_shipped_known(const std::string& runtime, const std::vector<RuntimeInfo>& running);

}  // namespace assay
