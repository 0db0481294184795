#pragma once

#include <functional>

#include "conformance/case/dimensions.h"
#include "conformance/generate/draw.h"

namespace assay {

// The extents at which a tiled or vectorised kernel goes wrong: just under, at and just over each power of two.
class KernelShapes {
 public:
  using IsAffordable = std::function<bool(const Extents&)>;

  // `bounds` are SYMBOL=N or SYMBOL=LOW:HIGH[:STEP], and BadInput if they are not.
  KernelShapes(Strings symbols, const Strings& bounds);

  // The dimensions take turns to go through those extents, from the lowest up. The others are drawn, and are the first
  // to give way to the cost. With `multiple`, all are multiples of that.
  Extents draw(Draw& draw, int64_t index, int64_t multiple, const IsAffordable& is_affordable) const;
  // Each has one dimension lower, and the lowest come first.
  std::vector<Extents> below(const Extents& extents) const;

 private:
  int64_t fitted(const std::string& symbol, int64_t wish, int64_t multiple) const;

  Strings symbols_;
  std::map<std::string, ExtentBounds> bounds_;
};

}  // namespace assay
