#include "conformance/triage/bounds.h"

#include <algorithm>
#include <cmath>

#include "conformance/case/case_folder.h"
#include "conformance/case/edits.h"

namespace assay {
namespace {

using reports::Bounds;
using shrink::elements_in;
using shrink::Failing;
using shrink::Symptom;

constexpr size_t most_messages = 32;
// Largest first. An extent times 193 keeps its remainder by 3 and by every power of two up to 64, so a bug in a
// kernel's last, partial vector still shows.
constexpr std::array<int64_t, 4> growth_factors{193, 25, 5, 2};
constexpr int64_t most_grown_elements = int64_t{1} << 18;

// None if the data have several types, as in a quantized layer.
std::optional<DType> only_type(const Case& source) {
  std::set<DType> types = shrink::data_types(source);
  if (types.size() > 1) types.erase(DType::boolean);
  return types.size() == 1 ? std::optional(*types.begin()) : std::nullopt;
}

std::set<std::string> measure_passing_types(const Failing& repro, Target& target) {
  const std::optional<DType> own = only_type(repro.tried);
  std::set<std::string> types;
  shrink::Shrinker shrinker(repro, target);
  for (const DType other : (own && is_low_bit(*own) ? dtypes::any : dtypes::all).members()) {
    const auto retyped = own && other != own ? shrink::in_type(repro.tried, *own, other) : std::nullopt;
    const auto verdict = retyped && only_type(*retyped) == other ? shrinker.evaluate(*retyped) : std::nullopt;
    if (verdict && (shrink::is_right(*verdict) || verdict->status == reports::Status::unsupported)) {
      types.emplace(printable(other));
    }
  }
  return types;
}

}  // namespace

bool has_message(const Bounds& bounds, const Symptom& symptom, const Strings& names) {
  return std::ranges::any_of(bounds.messages, [&](const std::string& message) {
    return reports::say_the_same(symptom.verdict.status, message, symptom.message, names);
  });
}

Bounds bounds_of(const Symptom& symptom) {
  Bounds bounds;
  widen(bounds, symptom, {});
  return bounds;
}

Bounds measure_bounds(const Failing& repro, Target& target) {
  Bounds bounds = bounds_of(repro.symptom);
  bounds.passing_types = measure_passing_types(repro, target);
  bounds.passes_from = measure_passing_size(repro, target);
  return bounds;
}

int64_t measure_passing_size(const Failing& repro, Target& target, int64_t most_growth) {
  const auto is_empty = [&](const std::string& name) { return find_given(repro.tried, name)->size() == 0; };
  if (repro.symptom.is_borderline() || std::ranges::any_of(given_names(repro.tried), is_empty)) return 0;
  const int64_t own_size = elements_in(repro.tried);
  shrink::Shrinker shrinker(repro, target);
  int64_t passing_size = 0;
  for (const int64_t factor : growth_factors) {
    if (factor > most_growth) continue;
    int64_t least = INT64_MAX;
    for (const Case& grown : shrink::grown(repro.tried, factor, most_grown_elements)) {
      const std::optional<reports::Verdict> verdict = shrinker.evaluate(grown);
      if (!verdict || !shrink::is_right(*verdict)) return passing_size;
      if (elements_in(grown) > own_size) least = std::min(least, elements_in(grown));
    }
    if (least == INT64_MAX) break;
    passing_size = least;
  }
  return passing_size;
}

void widen(Bounds& bounds, const Symptom& symptom, const Strings& names) {
  // In powers of two, so that the report is not saved for every case.
  if (symptom.error > bounds.worst_error) bounds.worst_error = std::exp2(std::ceil(std::log2(symptom.error)));
  if (!symptom.message.empty() && bounds.messages.size() < most_messages && !has_message(bounds, symptom, names)) {
    bounds.messages.insert(symptom.message);
  }
}

void widen(Bounds& bounds, const Failing& failing) {
  widen(bounds, failing.symptom, names_in(failing.tried));
  if (const std::optional<DType> type = only_type(failing.tried)) {
    bounds.passing_types.erase(std::string(printable(*type)));
  }
  if (bounds.passes_from > 0 && elements_in(failing.tried) >= bounds.passes_from) bounds.passes_from = 0;
}

bool admits(const Bounds& bounds, const Symptom& symptom, const Strings& names) {
  return (symptom.error <= shrink::largest_error_like(bounds.worst_error) || symptom.is_borderline()) &&
         (bounds.messages.empty() || has_message(bounds, symptom, names));
}

bool reaches(const Bounds& bounds, const Failing& failing) {
  const std::optional<DType> type = only_type(failing.tried);
  if (type && bounds.passing_types.contains(std::string(printable(*type)))) return false;
  return bounds.passes_from == 0 || elements_in(failing.tried) < bounds.passes_from;
}

std::string case_hash(Case hashed) {
  for (DataSet& set : hashed.data) {
    set.stored_outputs.reset();
    set.encoded_outputs.reset();
  }
  return text("{:016x}", content_hash(hashed));
}

}  // namespace assay
