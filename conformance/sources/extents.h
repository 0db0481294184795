#pragma once

#include <map>

#include "conformance/case/dimensions.h"
#include "conformance/generate/draw.h"
#include "engine/op/attribute.h"

namespace assay {

// Draws the symbolic dimensions of a custom layer's cases, or of a model's.
class ExtentDrawer {
 public:
  // `batch` may be empty. `bounds` are SYMBOL=N or SYMBOL=LOW:HIGH[:STEP], and BadInput if they are not.
  ExtentDrawer(Strings symbols, std::string batch, const Strings& bounds);

  // The first cases are tiny, since the first to fail stands for a finding. Later attempts at one case try larger and
  // rounder extents, which more references and work sizes admit.
  Extents draw(Draw& draw, int64_t index, int attempt) const;
  // Each has one dimension lower, within its bounds: at its lowest, then halfway there, then by one step.
  std::vector<Extents> below(const Extents& extents) const;

 private:
  void bound(const std::string& typed);

  Strings symbols_;
  std::string batch_;
  std::map<std::string, ExtentBounds> bounds_;
};

}  // namespace assay
