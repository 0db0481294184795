#pragma once

#include <map>

#include "conformance/case/case.h"

namespace assay {

// Cuts parts out of one valid case. It runs the reference once, and holds every tensor.
class Cutter {
 public:
  explicit Cutter(Case whole);

  // These nodes alone, by their rising indices. An edge that is cut becomes an input or a constant with the reference's
  // values, and a tensor that has lost all its readers becomes an output.
  Case keep(const std::vector<size_t>& nodes) const;

 private:
  struct Recorded {
    Tensors values;  // One for each data set.
    bool is_constant = false;
  };

  void record(size_t set);

  Case whole_;
  std::map<std::string, Recorded> tensors_;
};

}  // namespace assay
