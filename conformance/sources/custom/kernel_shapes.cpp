#include "conformance/sources/custom/kernel_shapes.h"

#include <algorithm>
#include <array>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay {
namespace {

constexpr std::array<int64_t, 25> tile_edges{1,  2,  3,   5,   8,   9,   15,  16,  17,   31,   32,   33,  63,
                                             64, 65, 100, 127, 128, 129, 257, 513, 1024, 1025, 2049, 4097};

}  // namespace

KernelShapes::KernelShapes(Strings symbols, const Strings& bounds) : symbols_(std::move(symbols)) {
  for (const std::string& symbol : symbols_) bounds_[symbol];
  for (const std::string& typed : bounds) {
    const auto [symbol, chosen] = DimensionChoice::parse(typed, 1);
    if (!bounds_.contains(symbol))
      throw BadInput(text("--dim {}: the dimensions are: {}", typed, symbols_.empty() ? "all fixed" : join(symbols_)));
    bounds_[symbol] = chosen;
  }
}

int64_t KernelShapes::fitted(const std::string& symbol, int64_t wish, int64_t multiple) const {
  return bounds_.at(symbol).nearest(ceil_div(wish, multiple) * multiple);
}

Extents KernelShapes::draw(Draw& draw, int64_t index, int64_t multiple, const IsAffordable& is_affordable) const {
  Extents extents;
  Strings open;
  for (const std::string& symbol : symbols_) {
    const int64_t wish = draw.percent(60) ? draw.one_of({1, 2, 2, 3, 5}) : draw.one_of({17, 33, 65, 70, 130});
    extents[symbol] = fitted(symbol, wish, multiple);
    if (bounds_.at(symbol).low < bounds_.at(symbol).high) open.push_back(symbol);
  }
  if (open.empty()) return extents;
  const std::string leading = open[index % open.size()];
  extents[leading] = fitted(leading, tile_edges.at(index / open.size() % tile_edges.size()), multiple);

  const auto halved = [&](const std::string& symbol) { return fitted(symbol, (extents[symbol] + 1) / 2, multiple); };
  while (true) {
    std::erase_if(open, [&](const std::string& symbol) { return halved(symbol) >= extents[symbol]; });
    if (open.empty() || is_affordable(extents)) return extents;
    const std::string yielding = std::ranges::max(
        open, {}, [&](const std::string& symbol) { return std::pair(symbol != leading, extents[symbol]); });
    extents[yielding] = halved(yielding);
  }
}

std::vector<Extents> KernelShapes::below(const Extents& extents) const {
  std::set<std::pair<int64_t, std::string>> steps;
  for (const auto& [symbol, extent] : extents) {
    for (const int64_t edge : tile_edges) steps.emplace(fitted(symbol, edge, 1), symbol);
    steps.emplace(fitted(symbol, extent - bounds_.at(symbol).step, 1), symbol);
  }
  std::vector<Extents> all;
  for (const auto& [extent, symbol] : steps) {
    if (extent < extents.at(symbol)) all.emplace_back(extents)[symbol] = extent;
  }
  return all;
}

}  // namespace assay
