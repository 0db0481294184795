#include "conformance/sources/extents.h"

#include <algorithm>
#include <array>

#include "conformance/generate/sizes.h"
#include "engine/base/error.h"

namespace assay {
namespace {

constexpr int64_t tiny_cases = 12;
// A custom layer's repro can be shrunk by only a few steps. So case i of the first few takes one of a dimension's
// i + 1 lowest extents.
constexpr int64_t growing_cases = 4;
constexpr int plain_attempts = 30;
constexpr int64_t most_elements = 4096;

// Rounds some up to a multiple of a likely stride or work-group size, as long as the tensor stays of modest size.
void round_some(Draw& draw, Ints& extents) {
  const int64_t factor = draw.one_of({2, 3, 4, 5, 8, 8, 16, 16, 32, 64});
  for (const int64_t i : draw.permutation(extents.size())) {
    if (draw.percent(65) && element_count(extents) <= most_elements) extents[i] = ceil_div(extents[i], factor) * factor;
  }
}

}  // namespace

ExtentDrawer::ExtentDrawer(Strings symbols, std::string batch, const Strings& bounds)
    : symbols_(std::move(symbols)), batch_(std::move(batch)) {
  if (!batch_.empty()) bounds_[batch_] = {1, 3};
  for (const std::string& typed : bounds) bound(typed);
}

void ExtentDrawer::bound(const std::string& typed) {
  const auto [symbol, bounds] = DimensionChoice::parse(typed, 1);
  if (std::count(symbols_.begin(), symbols_.end(), symbol) == 0) {
    throw BadInput(text("--dim {}: the dimensions are: {}", typed, symbols_.empty() ? "all fixed" : join(symbols_)));
  }
  bounds_[symbol] = bounds;
}

Extents ExtentDrawer::draw(Draw& draw, int64_t index, int attempt) const {
  const bool is_early = index < tiny_cases;
  const int64_t longest = index < growing_cases && attempt < plain_attempts ? index + 1 : INT64_MAX;
  Extents extents;
  Strings free;
  for (const std::string& symbol : symbols_) {
    const auto found = bounds_.find(symbol);
    if (found == bounds_.end()) {
      free.push_back(symbol);
      continue;
    }
    const auto [low, high, step] = found->second;
    const int64_t steps = std::min((high - low) / step, longest - 1);
    extents[symbol] =
        low + step * draw.between(0, is_early && attempt < plain_attempts ? std::min<int64_t>(steps, 2) : steps);
  }

  const auto size = is_early ? SizeClass::tiny : static_cast<SizeClass>(draw.weighted({55, 37, 8}));
  Ints drawn = draw_extents(draw, size, free.size(), most_elements);
  if (attempt >= plain_attempts || (!is_early && draw.percent(35))) round_some(draw, drawn);
  for (size_t i = 0; i < free.size(); ++i) extents[free[i]] = std::min(drawn[i], longest);
  return extents;
}

std::vector<Extents> ExtentDrawer::below(const Extents& extents) const {
  std::vector<Extents> all;
  for (int boldness = 0; boldness < 3; ++boldness) {
    for (const auto& [symbol, extent] : extents) {
      const auto found = bounds_.find(symbol);
      const auto [low, high, step] = found != bounds_.end() ? found->second : ExtentBounds{1, extent};
      const int64_t steps = (extent - low) / step;
      Extents lower = extents;
      lower[symbol] = low + step * std::array<int64_t, 3>{0, steps / 2, steps - 1}.at(boldness);
      if (steps > 0 && std::ranges::count(all, lower) == 0) all.push_back(std::move(lower));
    }
  }
  return all;
}

}  // namespace assay
