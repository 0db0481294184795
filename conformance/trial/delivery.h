#pragma once

#include "conformance/oracle/judge.h"
#include "conformance/trial/target.h"

namespace assay {

// A case's model in the form in which one runtime gets it.
struct Delivery {
  std::optional<std::string> rewritten;  // None if it goes as it is.
  bool expanded = false;                 // Operators that the runtime lacks have become standard ones.
};

// It holds for the shapes of that data set. Throws Unsupported if there is no form that the target could take.
Delivery deliver(const Judge& judge, size_t set, const Target& target);

}  // namespace assay
