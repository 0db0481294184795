#pragma once

#include <map>

#include "conformance/specimen/specimen.h"

namespace assay::shrink {

// Cuts parts out of one valid specimen. It runs the reference once, and holds every tensor.
class Cutter {
 public:
  explicit Cutter(Specimen whole);

  // These nodes alone, by their rising indices. An edge that is cut becomes a leaf with the reference's values, and a
  // tensor that has lost all its readers becomes an output.
  Specimen keep(const std::vector<size_t>& nodes) const;

 private:
  void record(size_t set);

  Specimen whole_;
  std::map<std::string, Leaf> tensors_;
};

}  // namespace assay::shrink
