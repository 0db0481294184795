#include "reports/report.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace assay::reports {
namespace {

// A backend's reasons, and a user's attributes, can be different in every case. These keep a report's size fixed.
constexpr size_t most_refusals = 24;
constexpr size_t most_refusal_kinds = 12;
constexpr size_t most_features = 256;
constexpr size_t most_implementations = 32;
constexpr size_t longest_reason = 400;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Skips numbers and lists of them, but not the 16 of "f16".
void skip_numbers(std::string_view words, size_t& at) {
  if (at > 0 && std::isalnum(static_cast<unsigned char>(words[at - 1])) != 0) return;
  while (at < words.size() && (is_digit(words[at]) || words[at] == ',' || words[at] == '-' || words[at] == '.')) ++at;
}

bool differ_only_in_numbers(std::string_view a, std::string_view b) {
  for (size_t i = 0, j = 0;; ++i, ++j) {
    skip_numbers(a, i);
    skip_numbers(b, j);
    if (i == a.size() || j == b.size()) return i == a.size() && j == b.size();
    if (a[i] != b[j]) return false;
  }
}

Limitation& failure_in(std::vector<Limitation>& limitations, const std::string& finding) {
  const auto found = std::ranges::find_if(limitations, [&](const Limitation& limitation) {
    return limitation.why.empty() && limitation.finding == finding;
  });
  return found != limitations.end() ? *found : limitations.emplace_back(Limitation{.finding = finding});
}

Limitation& refusal_in(std::vector<Limitation>& limitations, std::string_view why, std::string_view reason) {
  size_t refusals = 0;
  for (Limitation& limitation : limitations) {
    if (limitation.why == why && (limitation.reason == reason || differ_only_in_numbers(limitation.reason, reason)))
      return limitation;
    if (!limitation.why.empty()) ++refusals;
  }
  if (refusals >= most_refusals && reason != further_reasons) return refusal_in(limitations, "other", further_reasons);
  return limitations.emplace_back(Limitation{.why = std::string(why), .reason = std::string(reason)});
}

// Without cutting a character of UTF-8 in two.
std::string_view beginning_of(std::string_view reason) {
  size_t length = std::min(reason.size(), longest_reason);
  while (length > 0 && length < reason.size() && (reason[length] & 0xC0) == 0x80) --length;
  return reason.substr(0, length);
}

// "IndexError" of "IndexError: list index out of range", which is how the Python worker words an exception.
std::string_view kind_of_refusal(const Verdict& verdict) {
  const size_t end = verdict.reason.find_first_of(": ");
  const bool has_type = end != std::string::npos && verdict.reason[end] == ':';
  return beginning_of(has_type ? std::string_view(verdict.reason).substr(0, end) : verdict.why);
}

// Each kind has room of its own, so that hundreds of missing operators cannot crowd out one IndexError.
void count_refusal(std::vector<RefusalCount>& refusals, const Result& result, std::string_view kind,
                   std::string_view reason) {
  size_t of_kind = 0;
  for (RefusalCount& refusal : refusals) {
    if (refusal.kind != kind) continue;
    ++of_kind;
    if (!differ_only_in_numbers(refusal.reason, reason)) continue;
    ++refusal.cases;
    return;
  }
  const bool is_full = refusals.size() >= most_refusals * most_refusal_kinds;
  if ((is_full || of_kind >= most_refusals) && reason != further_reasons) {
    return count_refusal(refusals, result, of_kind > 0 ? kind : "other", further_reasons);
  }
  refusals.push_back({std::string(kind), std::string(reason), result.case_id, 1});
}

}  // namespace

int64_t Counts::total() const { return std::accumulate(counts_.begin(), counts_.end(), int64_t{0}); }

void Support::add(const Result& result) {
  const Verdict& verdict = result.verdict;
  counts.add(verdict.status);
  if (result.is_further) further.add(verdict.status);
  Limitation* limitation = nullptr;
  if (is_failure(verdict.status)) limitation = &failure_in(limitations, result.finding);
  if (verdict.status == Status::unsupported) {
    limitation =
        &refusal_in(limitations, verdict.why.empty() ? "other" : verdict.why.c_str(), beginning_of(verdict.reason));
  }
  if (limitation != nullptr) ++limitation->cases;
  for (const Trait& feature : result.features) {
    if (by_feature.size() >= most_features && !by_feature.contains(feature)) continue;
    by_feature[feature].add(verdict.status);
    if (limitation != nullptr) ++limitation->features[feature];
  }
  for (const std::string& implementation : result.implementations) {
    if (implementations.size() < most_implementations) implementations.insert(implementation);
  }
  if (verdict.status == Status::pass) budget_used = std::max(budget_used, verdict.budget_used);
  if (is_proved(verdict.status) && verdict.arithmetic != Grade::standard) {
    looser_types[result.dtype] = std::max(looser_types[result.dtype], verdict.arithmetic);
  }
  expanded = expanded || result.expanded;
}

Grade Support::arithmetic() const {
  Grade loosest = Grade::standard;
  for (const auto& [type, grade] : looser_types) loosest = std::max(loosest, grade);
  return loosest;
}

std::map<std::string, Counts> Support::by_value(const Trait& feature) const {
  const Trait bare = feature.without_value();
  std::map<std::string, Counts> values;
  for (auto at = by_feature.lower_bound(bare); at != by_feature.end() && at->first.without_value() == bare; ++at) {
    values[at->first.value] = at->second;
  }
  return values;
}

bool Trigger::has_need(Trait::Kind kind) const { return std::ranges::count(needs, kind, &Trait::kind) > 0; }

void PathCounts::add(const Result& result) {
  const Verdict& verdict = result.verdict;
  if (verdict.is_excused && result.suite != group_suite && result.suite != variation_suite) ++excused;
  if (is_part_of_model(result.suite)) return;
  // A pass has a reason only if it is a custom layer's that has no reference, and whose values went unchecked.
  const bool is_open =
      verdict.status == Status::inconclusive || (verdict.status == Status::pass && !verdict.reason.empty());
  const bool is_declined = verdict.status == Status::unsupported;
  ++(verdict.is_bad_input ? bad : is_open ? inconclusive : is_declined ? declined : judged);
  if ((is_open || is_declined) && first_reason.empty()) first_reason = beginning_of(verdict.reason);
}

void Report::add(const Result& result) {
  BackendReport& target = backend(result.backend);
  target.summary.add(result.verdict.status);
  target.by_suite[result.suite].add(result.verdict.status);
  if (!result.op.empty() && shows_support(result.suite)) target.support[result.op].add(result);
  if (!result.path.empty()) target.by_path[result.path].add(result);
  if (result.verdict.status == Status::unsupported && result.suite != invalid_suite) {
    count_refusal(target.refusals, result, kind_of_refusal(result.verdict), beginning_of(result.verdict.reason));
  }
  // Every backend gets the same cases.
  if (!result.features.empty() && &target == backends.data()) coverage[result.op].add(result.features);
  if (Finding* found = result.finding.empty() ? nullptr : finding(result.finding)) ++found->cases;
}

const BackendReport* Report::find_backend(std::string_view label) const {
  const auto found = std::ranges::find(backends, label, &BackendReport::label);
  return found == backends.end() ? nullptr : &*found;
}

BackendReport& Report::backend(std::string_view label) {
  const auto found = std::ranges::find(backends, label, &BackendReport::label);
  if (found == backends.end()) throw std::logic_error("a result names a backend that the report does not list");
  return *found;
}

const Finding* Report::finding(std::string_view id) const {
  const auto found = std::ranges::find(findings, id, &Finding::id);
  return found == findings.end() ? nullptr : &*found;
}

Finding* Report::finding(std::string_view id) { return const_cast<Finding*>(std::as_const(*this).finding(id)); }

Report Report::without_counts() const {
  Report bare = *this;
  for (BackendReport& entry : bare.backends) entry = {entry.label, entry.description};
  for (Finding& entry : bare.findings) entry.cases = entry.met_while_shrinking ? 1 : 0;
  bare.coverage.clear();
  return bare;
}

}  // namespace assay::reports
