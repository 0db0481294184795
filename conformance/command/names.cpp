#include "conformance/command/names.h"

#include <algorithm>
#include <numeric>

#include "engine/base/error.h"

namespace assay {
namespace {

constexpr size_t most_listed = 16;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

size_t find_name(std::string_view kind, std::string_view typed, const Strings& names) {
  std::vector<size_t> distances;
  for (const std::string& name : names) distances.push_back(edit_distance(lower_case(typed), lower_case(name)));
  const size_t nearest = std::ranges::min_element(distances) - distances.begin();
  if (distances[nearest] == 0) return nearest;

  std::string advice = names.size() <= most_listed ? "the choices are " + join(names) : "`assay list` shows them all";
  if (distances[nearest] <= 2 && names.size() > most_listed) advice = text("did you mean {}?", names[nearest]);
  throw BadInput(text("unknown {} '{}'; {}", kind, typed, advice));
}

}  // namespace assay
