#include "reports/coverage.h"

#include <algorithm>

namespace assay::reports {

void Coverage::add(const std::vector<Trait>& features) {
  // The attributes of users' models can be different in every case.
  constexpr size_t most_values = 256;
  for (const Trait& feature : features) {
    const auto place = std::ranges::lower_bound(values, feature);
    if ((place != values.end() && *place == feature) || values.size() >= most_values) continue;
    const auto index = place - values.begin();
    values.insert(place, feature);
    for (std::string& row : pairs) row.insert(index, 1, '.');
    pairs.emplace(pairs.begin() + index, values.size(), '.');
  }
  std::vector<size_t> indices;
  for (const Trait& feature : features) {
    const auto place = std::ranges::lower_bound(values, feature);
    if (place != values.end() && *place == feature) indices.push_back(place - values.begin());
  }
  for (const size_t i : indices) {
    for (const size_t j : indices) pairs[i][j] = 'x';
  }
}

int64_t Coverage::pair_count() const {
  int64_t marks = 0;
  for (const std::string& row : pairs) marks += std::ranges::count(row, 'x');
  return (marks - std::ssize(pairs)) / 2;
}

}  // namespace assay::reports
