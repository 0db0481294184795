#pragma once

#include <map>

#include "conformance/generators/draw.h"
#include "engine/op/attribute.h"

namespace assay {

using Extents = std::map<std::string, int64_t>;

// Draws the symbolic dimensions of a custom layer's cases.
class ExtentDrawer {
 public:
  // `batch` may be empty. `bounds` are SYMBOL=N or SYMBOL=LOW:HIGH[:STEP], and BadInput if they are not.
  ExtentDrawer(Strings symbols, std::string batch, const Strings& bounds);

  // The first cases are tiny, since the first to fail stands for a finding. Later attempts at one case try larger and
  // rounder extents, which more references and work sizes admit.
  Extents draw(Draw& draw, int64_t index, int attempt) const;

 private:
  struct Bounds {
    int64_t low = 1;
    int64_t high = 1;
    int64_t step = 1;
  };

  void bound(const std::string& typed);

  Strings symbols_;
  std::string batch_;
  std::map<std::string, Bounds> bounds_;
};

}  // namespace assay
