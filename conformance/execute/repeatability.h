#pragma once

#include "conformance/oracle/expected_case.h"

namespace assay {

// All that can be said of the outputs of a custom layer with no reference: they are written, and they repeat.
class Repeatability {
 public:
  explicit Repeatability(const ExpectedCase& expected_case);

  bool applies() const { return !output_names_.empty(); }
  // For each run of the case in turn, each with another poison than the one before.
  reports::Verdict judge(size_t set, const Tensors& outputs, std::byte poison);

 private:
  struct Run {
    size_t set;
    Tensors outputs;
    std::byte poison;
  };

  Strings output_names_;
  std::optional<Run> previous_;
};

}  // namespace assay
