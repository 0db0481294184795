#pragma once

#include "conformance/execute/target.h"
#include "conformance/oracle/expected_case.h"

namespace assay {

// A case's model in the form in which one runtime gets it.
struct SentModel {
  std::optional<Model> rewritten;  // None if it goes as it is.
  bool expanded = false;           // Operators that the runtime lacks have become standard ones.

  std::shared_ptr<const std::string> bytes(const Case& sent) const;
};

// It holds for the shapes of that data set. Throws Unsupported if there is no form that the target could take.
SentModel model_to_send(const ExpectedCase& expected_case, size_t set, const Target& target);

}  // namespace assay
