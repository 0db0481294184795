#include "reports/assessment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/wording.h"

namespace assay::reports {
namespace {

// A feature accounts for a limitation only if so clean a split would arise by chance less often than this.
constexpr double most_chance = 0.002;
// Past this many wrong cases for each right one, the right ones are the exception.
constexpr int64_t hopeless_ratio = 4;

bool is_type(const std::optional<Trait>& feature) { return feature && feature->kind == Trait::Kind::dtype; }

bool is_hopeless(const Counts& counts) { return counts.failures() > hopeless_ratio * counts.proved(); }

struct Candidate {
  std::vector<std::string> values;
  int64_t covered = 0;  // Cases of the limitation.
  int64_t proved = 0;   // Right cases that would be excepted with them.
};

std::map<Trait, Candidate> candidates_for(const Limitation& limitation, const Support& support) {
  std::map<Trait, Candidate> candidates;
  for (const auto& [feature, cases] : limitation.features) {
    Candidate& candidate = candidates[feature.without_value()];
    candidate.values.push_back(feature.value);
    candidate.covered += cases;
    candidate.proved += counts_of(support, feature).proved();
  }
  return candidates;
}

// That all cases of the limitation fall on some such set of values, if they fell as the right cases do.
double chance_of(const Candidate& candidate, size_t all_values, const Support& support) {
  const double share =
      (static_cast<double>(candidate.proved) + 0.5) / (static_cast<double>(support.counts.proved()) + 0.5);
  double sets = 1;
  for (size_t i = 0; i < std::min(candidate.values.size(), all_values); ++i) {
    sets *= static_cast<double>(all_values - i) / static_cast<double>(i + 1);
  }
  return sets * std::pow(share, static_cast<double>(candidate.covered));
}

// The feature that excepts the fewest right cases. Among equals, the type, and then the one with the fewest values.
Caveat locate(const Limitation& limitation, const Support& support) {
  Caveat caveat{.limitation = &limitation};
  std::optional<std::tuple<int64_t, bool, size_t>> best;
  for (const auto& [name, candidate] : candidates_for(limitation, support)) {
    if (candidate.covered != limitation.cases || candidate.proved >= support.counts.proved()) continue;
    const bool is_stated = is_type(name) && limitation.why == name_of(Trait::Kind::dtype) && candidate.proved == 0;
    if (!is_stated && chance_of(candidate, support.by_value(name).size(), support) > most_chance) continue;
    const std::tuple rank(candidate.proved, !is_type(name), candidate.values.size());
    if (best && *best <= rank) continue;
    best = rank;
    caveat = {&limitation, name, candidate.values, candidate.proved == 0};
  }
  return caveat;
}

State state_of(int64_t proved, int64_t failed, int64_t refused) {
  if (failed > 0) return State::wrong;
  if (proved == 0) return refused > 0 ? State::refused : State::untested;
  return refused > 0 ? State::partial : State::verified;
}

// Most features meet a failure in passing, which makes them partial. Refusals that another feature accounts for count
// against a type alone.
State state_of(const Trait& feature, const Counts& counts, const std::vector<Caveat>& caveats) {
  const Trait name = feature.without_value();
  int64_t refused = counts[Status::unsupported];
  for (const Caveat& caveat : caveats) {
    const auto cases = caveat.limitation->features.find(feature);
    if (!caveat.feature || cases == caveat.limitation->features.end()) continue;
    if (!caveat.is_refusal() && caveat.feature == name) return State::wrong;
    if (!caveat.is_refusal() || caveat.feature == name || is_type(name)) continue;
    // One that was never right may go together with the other feature, as sequence_lens does with variant=dynamic.
    if (counts.proved() > 0 || is_type(caveat.feature)) refused -= cases->second;
  }
  if (counts.proved() == 0) return state_of(0, counts.failures(), refused);
  if (is_hopeless(counts)) return State::wrong;
  return refused + counts.failures() > 0 ? State::partial : State::verified;
}

std::string_view kind_of(const Caveat& caveat) {
  if (!caveat.is_refusal()) return caveat.known ? "known wrong" : "wrong";
  return caveat.is_total || !caveat.feature ? "refused" : "refused in part";
}

std::string exceptions_of_kind(std::string_view kind, const std::vector<Caveat>& caveats, const Support& support) {
  std::map<Trait, std::set<std::string>> named;
  int64_t others = 0;
  for (const Caveat& caveat : caveats) {
    if (kind_of(caveat) != kind) continue;
    if (!caveat.feature) {
      others += caveat.limitation->cases;
    } else {
      named[*caveat.feature].insert(caveat.values.begin(), caveat.values.end());
    }
  }
  std::vector<std::string> parts;
  for (const auto& [name, values] : named) {
    parts.insert(is_type(name) ? parts.begin() : parts.end(), feature_words(support, name, values));
  }
  if (others > 0) parts.push_back(counted(others, parts.empty() ? "case" : "other case"));
  return parts.empty() ? "" : fmt::format("{} ({})", fmt::join(parts, ", "), kind);
}

std::string words_for(const Assessment& assessment, const Support& support) {
  const Counts& counts = support.counts;
  if (assessment.state == State::verified) return "";
  if (assessment.state == State::untested) return "no case was conclusive";
  if (assessment.state == State::refused) {
    const auto most = std::ranges::max_element(support.limitations, {}, &Limitation::cases);
    return most == support.limitations.end() ? "" : most->reason;
  }
  if (is_hopeless(counts)) {
    return fmt::format("wrong in {} of {}", counts.failures(), counted(counts.claimed(), "accepted case"));
  }
  std::vector<std::string> parts;
  for (const std::string_view kind : {"wrong", "known wrong", "refused", "refused in part"}) {
    std::string part = exceptions_of_kind(kind, assessment.caveats, support);
    if (!part.empty()) parts.push_back(std::move(part));
  }
  return fmt::format("except {}", fmt::join(parts, "; "));
}

bool is_integer_type(const std::string& type) { return type.starts_with('i') || type.starts_with('u'); }

}  // namespace

std::string_view name_of(State state) {
  constexpr std::array names{"verified", "partial", "wrong", "refused", "untested"};
  return names.at(static_cast<size_t>(state));
}

Counts counts_of(const Support& support, const Trait& feature) {
  const auto found = support.by_feature.find(feature);
  return found == support.by_feature.end() ? Counts() : found->second;
}

std::string Caveat::where(const Support& support) const {
  return !feature ? "" : feature_words(support, *feature, {values.begin(), values.end()});
}

std::string feature_words(const Support& support, const Trait& feature, const std::set<std::string>& values) {
  const std::string name = feature_name(feature);
  if (values == std::set<std::string>{"constant", "input"} || values == std::set<std::string>{"given"})
    return name + " given";
  if (!is_type(feature)) return fmt::format("{}={}", name, fmt::join(values, "|"));

  const auto is_left_out = [&](const auto& type) {
    return is_integer_type(type.first) && !values.contains(type.first);
  };
  const bool has_all_integers = std::ranges::count_if(values, is_integer_type) > 2 &&
                                std::ranges::none_of(support.by_value(feature), is_left_out);
  std::vector<std::string> types;
  for (const std::string& type : values) {
    if (!has_all_integers || !is_integer_type(type)) types.push_back(type);
  }
  if (has_all_integers) types.emplace_back("integers");
  return fmt::format("{}", fmt::join(types, ", "));
}

Assessment assess(const Report& report, const std::string& op, const Support& support) {
  const Counts& counts = support.counts;
  Assessment assessment{.state = state_of(counts.proved(), counts.failures(), counts[Status::unsupported])};
  if (assessment.state == State::refused && counts.claimed() > 0) assessment.state = State::untested;
  assessment.known = assessment.state == State::wrong;
  for (const Limitation& limitation : support.limitations) {
    Caveat& caveat = assessment.caveats.emplace_back(locate(limitation, support));
    if (caveat.is_refusal()) continue;
    const Finding* finding = report.finding(limitation.finding);
    caveat.known = finding != nullptr && finding->known;
    assessment.known = assessment.known && caveat.known;
  }
  assessment.words = words_for(assessment, support);

  for (const auto& [feature, own] : support.by_feature)
    assessment.features[feature] = state_of(feature, own, assessment.caveats);
  if (const auto possible = report.possible_features.find(op); possible != report.possible_features.end()) {
    for (const Trait& feature : possible->second) assessment.features.emplace(feature, State::untested);
  }
  return assessment;
}

}  // namespace assay::reports
