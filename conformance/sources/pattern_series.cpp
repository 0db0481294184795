#include "conformance/sources/pattern_series.h"

#include <algorithm>

namespace assay {
namespace {

template <class T, class Values>
bool admits_one_of(const std::vector<T>& filter, const Values& values) {
  return filter.empty() || std::ranges::find_first_of(filter, values) != filter.end();
}

// An idiom is made for no one operator, so a run of some operators has their idioms only if it asks for the suite.
bool has_idiom(const Selection& selection, const Idiom& idiom) {
  return (selection.ops.empty() || !selection.suites.empty()) &&
         admits_one_of(selection.suites, std::array{Suite::pattern}) &&
         admits_one_of(selection.dtypes, dtypes::floats.members()) && admits_one_of(selection.ops, idiom.ops);
}

std::function<PendingCase()> cases_of(const Idiom& idiom, const Selection& selection) {
  return [key = PatternKey{selection.seed, &idiom, -1}, dtypes = selection.dtypes]() mutable {
    do {
      ++key.index;
    } while (!admits_one_of(dtypes, std::array{key.dtype()}));
    return pending_pattern_case(key);
  };
}

}  // namespace

PendingCase pending_pattern_case(const PatternKey& key) {
  return {key.id(), [key] { return generate_pattern_case(key); }};
}

std::vector<Series> pattern_series(const Selection& selection) {
  std::vector<Series> all;
  for (const Idiom& idiom : idiom_library().idioms) {
    if (has_idiom(selection, idiom))
      all.push_back({cases_of(idiom, selection), selection.cases.value_or(default_case_count(idiom)), true});
  }
  return all;
}

std::vector<Series> further_pattern_series(const Selection& selection, Shard shard) {
  std::vector<Series> all;
  int64_t position = 0;
  for (const Idiom& idiom : idiom_library().idioms) {
    if (!has_idiom(selection, idiom) || idiom.takes_any_operator || position++ % shard.of != shard.number - 1) continue;
    std::function<PendingCase()> next = cases_of(idiom, selection);
    for (int64_t planned = default_case_count(idiom); planned > 0; --planned) next();
    const auto further = [next] {
      PendingCase pending = next();
      pending.is_further = true;
      return pending;
    };
    all.push_back({further, 2 * default_case_count(idiom)});
  }
  return all;
}

}  // namespace assay
