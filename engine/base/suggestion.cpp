#include "engine/base/suggestion.h"

#include <algorithm>
#include <vector>

#include "engine/base/text.h"

namespace assay {
namespace {

// A slip adds, drops or replaces a letter, or swaps two neighbours.
size_t slips_between(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& slips = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      slips =
          std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        slips = std::min(slips, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

}  // namespace

std::string suggestion(std::string_view typed, std::span<const std::string> names, std::string otherwise) {
  size_t fewest = typed.size() > 4 ? 3 : 2;
  for (const std::string& name : names) {
    if (typed.size() >= name.size() + fewest) continue;
    const size_t slips = slips_between(lower_case(typed), lower_case(name));
    if (slips >= fewest) continue;
    fewest = slips;
    otherwise = text("did you mean {}?", name);
  }
  return otherwise;
}

}  // namespace assay
