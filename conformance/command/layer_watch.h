#pragma once

#include <map>

#include "engine/op/attribute.h"
#include "reports/result.h"

namespace assay {

// Follows the results, for what a kernel's author needs beyond the summary.
class LayerWatch {
 public:
  void see(const reports::Result& result);
  Strings remarks() const;

 private:
  struct Refusals {
    std::string first;
    int64_t count = 0;
  };

  std::map<std::string, Refusals> refusals_;
  int64_t unchecked_ = 0;
  bool has_seen_hang_ = false;
};

}  // namespace assay
