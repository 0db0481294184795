#include "reports/report.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace assay::reports {
namespace {

// A backend's reasons, and a user's attributes, can be different in every case. These keep a report's size fixed.
constexpr size_t most_refusals = 24;
constexpr size_t most_features = 256;
constexpr size_t most_implementations = 32;
constexpr size_t longest_reason = 400;
constexpr std::string_view further_reasons = "further reasons, which results.jsonl has";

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

Setback& failure_in(std::vector<Setback>& setbacks, const std::string& finding) {
  const auto found = std::ranges::find_if(
      setbacks, [&](const Setback& setback) { return setback.why.empty() && setback.finding == finding; });
  return found != setbacks.end() ? *found : setbacks.emplace_back(Setback{.finding = finding});
}

Setback& refusal_in(std::vector<Setback>& setbacks, std::string_view why, std::string_view reason) {
  size_t refusals = 0;
  for (Setback& setback : setbacks) {
    if (setback.why == why && (setback.reason == reason || differ_only_in_numbers(setback.reason, reason)))
      return setback;
    if (!setback.why.empty()) ++refusals;
  }
  if (refusals >= most_refusals && reason != further_reasons) return refusal_in(setbacks, "other", further_reasons);
  return setbacks.emplace_back(Setback{.why = std::string(why), .reason = std::string(reason)});
}

// Without cutting a character of UTF-8 in two.
std::string_view beginning_of(std::string_view reason) {
  size_t length = std::min(reason.size(), longest_reason);
  while (length > 0 && length < reason.size() && (reason[length] & 0xC0) == 0x80) --length;
  return reason.substr(0, length);
}

}  // namespace

int64_t Counts::total() const { return std::accumulate(counts_.begin(), counts_.end(), int64_t{0}); }

void Support::add(const Result& result) {
  const Verdict& verdict = result.verdict;
  counts.add(verdict.status);
  Setback* setback = nullptr;
  if (is_failure(verdict.status)) setback = &failure_in(setbacks, result.finding);
  if (verdict.status == Status::unsupported) {
    setback = &refusal_in(setbacks, verdict.why.empty() ? "other" : verdict.why.c_str(), beginning_of(verdict.reason));
  }
  if (setback != nullptr) ++setback->cases;
  for (const std::string& feature : result.features) {
    if (by_feature.size() >= most_features && !by_feature.contains(feature)) continue;
    by_feature[feature].add(verdict.status);
    if (setback != nullptr) ++setback->features[feature];
  }
  for (const std::string& implementation : result.implementations) {
    if (implementations.size() < most_implementations) implementations.insert(implementation);
  }
  if (verdict.status == Status::pass) budget_used = std::max(budget_used, verdict.budget_used);
  expanded = expanded || result.expanded;
}

std::map<std::string, Counts> Support::by_value(std::string_view name) const {
  const std::string prefix = std::string(name) + '=';
  std::map<std::string, Counts> values;
  for (auto at = by_feature.lower_bound(prefix); at != by_feature.end() && at->first.starts_with(prefix); ++at) {
    values[at->first.substr(prefix.size())] = at->second;
  }
  return values;
}

void Report::add(const Result& result) {
  BackendReport& target = backend(result.backend);
  target.summary.add(result.verdict.status);
  target.by_suite[result.suite].add(result.verdict.status);
  if (!result.op.empty() && shows_support(result.suite)) target.support[result.op].add(result);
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
  for (Finding& entry : bare.findings) entry.cases = 0;
  bare.coverage.clear();
  return bare;
}

}  // namespace assay::reports
