#include "reports/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/assessment.h"
#include "reports/cause.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

// Between runs of different cases, the share of refusals must rise by this many standard errors to count.
constexpr double least_standard_errors = 4;

// One backend in one report.
struct Side {
  const Report& report;
  const BackendReport& backend;

  const Support* support(const std::string& op) const {
    const auto found = backend.support.find(op);
    return found == backend.support.end() ? nullptr : &found->second;
  }

  // Two runs may arrive at one cause from different cases, and so under different ids.
  bool has(Finding finding) const {
    finding.backend = backend.label;
    return std::ranges::any_of(report.findings, [&](const Finding& own) {
      return own.backend == backend.label && (own.id == finding.id || have_one_cause(own, finding));
    });
  }

  bool has_tried(const Finding& finding) const {
    const std::string suite = finding.first_case.substr(0, finding.first_case.find('/'));
    if (!shows_support(suite) && !backend.by_suite.contains(suite)) return false;
    return backend.support.empty() ||
           std::ranges::any_of(finding.ops, [&](const std::string& op) { return support(op) != nullptr; });
  }
};

bool have_same_cases(const Report& a, const Report& b) {
  return a.seed == b.seed && a.selection == b.selection && a.assay_version == b.assay_version && a.shard == b.shard &&
         a.shards == b.shards && a.complete && b.complete && !a.selection.contains("--time");
}

bool refuses_more(const Counts& from, const Counts& to, bool has_same_cases) {
  // To refuse what was computed wrongly is a cure.
  if (to.failures() < from.failures() || from.total() == 0 || to.total() == 0) return false;
  if (has_same_cases && from.total() == to.total()) return to.claimed() < from.claimed() && to.proved() < from.proved();
  const auto share = [](int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  const double pooled = share(from.claimed() + to.claimed(), from.total() + to.total());
  const double error = std::sqrt(pooled * (1 - pooled) * (share(1, from.total()) + share(1, to.total())));
  return share(from.claimed(), from.total()) - share(to.claimed(), to.total()) > least_standard_errors * error;
}

// What `to` lacks and `from` has. With the sides swapped, that is what was gained.
class Shortfall {
 public:
  Shortfall(Side from, Side to, bool is_gain) : from_(from), to_(to), is_gain_(is_gain) {}

  std::vector<SupportChange> list() && {
    for (const auto& [op, support] : from_.backend.support) {
      if (const Support* other = to_.support(op)) compare_operator(op, support, *other);
    }
    const auto graphs = from_.backend.by_suite.find("graph");
    const auto other = to_.backend.by_suite.find("graph");
    const bool has_both = graphs != from_.backend.by_suite.end() && other != to_.backend.by_suite.end();
    // Graphs of other operators are no measure, and a change in one operator shows in graphs as well.
    if (has_both && changes_.empty() && have_same_cases(from_.report, to_.report))
      compare_counts("graphs", graphs->second, other->second);
    return std::move(changes_);
  }

 private:
  void compare_operator(const std::string& op, const Support& had, const Support& has) {
    const Assessment before = assess(from_.report, op, had);
    const Assessment after = assess(to_.report, op, has);
    if (had.counts.proved() == 0) return;
    if (after.state == State::refused) return add(op, "the operator", "refused: " + after.words);

    bool names_refusal = false;
    for (const Caveat& caveat : after.caveats) {
      const Finding* finding = to_.report.finding(caveat.setback->finding);
      if (caveat.is_refusal() ? !caveat.is_total : finding == nullptr || from_.has(*finding)) continue;
      std::set<std::string> values;
      for (const std::string& value : caveat.values) {
        const auto state = before.features.find(caveat.name + "=" + value);
        if (state != before.features.end() && state->second <= State::partial) values.insert(value);
      }
      if (values.empty()) continue;
      add(op, feature_words(has, caveat.name, values),
          caveat.is_refusal() ? "refused: " + caveat.setback->reason
                              : fmt::format("{}wrong: {}", caveat.known ? "known " : "", finding->id),
          caveat.known);
      names_refusal = names_refusal || caveat.is_refusal();
    }
    if (!names_refusal) compare_counts(op, had.counts, has.counts);
  }

  void compare_counts(const std::string& op, const Counts& had, const Counts& has) {
    if (!refuses_more(had, has, have_same_cases(from_.report, to_.report))) return;
    const Counts& before = is_gain_ ? has : had;
    const Counts& after = is_gain_ ? had : has;
    changes_.push_back({label(), op,
                        fmt::format("refuses {} of {}, before {} of {}", after[Status::unsupported],
                                    counted(after.total(), "case"), before[Status::unsupported], before.total())});
  }

  void add(const std::string& op, const std::string& what, const std::string& state, bool known = false) {
    changes_.push_back({label(), op, fmt::format("{} {} {}", what, is_gain_ ? "was" : "is now", state), known});
  }
  const std::string& label() const { return (is_gain_ ? from_ : to_).backend.label; }

  Side from_;
  Side to_;
  bool is_gain_;
  std::vector<SupportChange> changes_;
};

void compare_findings(Diff& diff, const Side& before, const Side& after) {
  int64_t untried = 0;
  for (const Finding& finding : before.report.findings) {
    if (finding.backend != before.backend.label || after.has(finding)) continue;
    if (after.has_tried(finding)) {
      diff.mended_findings.push_back(&finding);
    } else {
      ++untried;
    }
  }
  if (untried > 0)
    diff.remarks.push_back(
        fmt::format("{}: {} had no such case in the new run", after.backend.label, counted(untried, "old finding")));
}

// An operator that went missing from a run of the same selection is lost. Otherwise it was not asked for.
void compare_operator_lists(Diff& diff, const Side& before, const Side& after) {
  const bool is_same_request =
      before.report.selection == after.report.selection && after.report.complete && after.report.shards == 1;
  int64_t untried = 0;
  for (const auto& [op, support] : before.backend.support) {
    if (after.support(op) != nullptr || support.counts.proved() == 0) continue;
    if (is_same_request) {
      diff.lost.push_back({after.backend.label, op, "the operator is now untested"});
    } else {
      ++untried;
    }
  }
  if (untried > 0)
    diff.remarks.push_back(
        fmt::format("{}: {} had no case in the new run", after.backend.label, counted(untried, "operator")));
}

void compare_backends(Diff& diff, const Side& before, const Side& after) {
  for (const char* key : {"spec", "version", "device", "driver", "isa"}) {
    const auto was = before.backend.description.find(key);
    const auto is = after.backend.description.find(key);
    if (was == before.backend.description.end() || is == after.backend.description.end() || *was == *is) continue;
    diff.remarks.push_back(
        fmt::format("{}: the {} was {}, and is {}", after.backend.label, key, was->second, is->second));
  }
  compare_findings(diff, before, after);
  compare_operator_lists(diff, before, after);
  std::ranges::move(Shortfall(before, after, false).list(), std::back_inserter(diff.lost));
  std::ranges::move(Shortfall(after, before, true).list(), std::back_inserter(diff.gained));
}

const BackendReport* partner_of(const BackendReport& backend, const Report& own, const Report& other) {
  return own.backends.size() == 1 && other.backends.size() == 1 ? other.backends.data()
                                                                : other.find_backend(backend.label);
}

}  // namespace

bool Diff::is_regression() const {
  return !std::ranges::all_of(new_findings, &Finding::known) || !std::ranges::all_of(lost, &SupportChange::known);
}

std::string Diff::words() const {
  const int64_t known = std::ranges::count_if(new_findings, &Finding::known);
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, std::string_view noun, std::string_view rest = "") {
    if (count > 0) parts.push_back(counted(count, noun).append(rest));
  };
  add(std::ssize(new_findings) - known, "new finding");
  add(known, "newly known failure");
  add(std::ssize(lost), "piece", " of support lost");
  add(std::ssize(mended_findings), "finding", " mended");
  add(std::ssize(gained), "piece", " of support gained");
  if (parts.empty()) return "no change";
  return fmt::format("{} ({})", is_regression() ? "regressed" : "no regression", fmt::join(parts, ", "));
}

Diff compare(const Report& before, const Report& after) {
  Diff diff;
  if (!before.complete) diff.remarks.emplace_back("the old run is incomplete");
  if (!after.complete) diff.remarks.emplace_back("the new run is incomplete");
  if (before.complete && after.complete && !have_same_cases(before, after)) {
    diff.remarks.emplace_back("the runs had different cases, so a rare finding may come or go by chance");
  }
  for (const BackendReport& backend : before.backends) {
    if (const BackendReport* partner = partner_of(backend, before, after)) {
      compare_backends(diff, {before, backend}, {after, *partner});
    } else {
      diff.lost.push_back({backend.label, "all", "the backend is not in the new run"});
    }
  }
  for (const BackendReport& backend : after.backends) {
    if (partner_of(backend, after, before) == nullptr) diff.remarks.push_back(backend.label + " is not in the old run");
  }
  for (const Finding* finding : by_urgency(after)) {
    const BackendReport* partner = partner_of(*after.find_backend(finding->backend), after, before);
    if (partner == nullptr || !Side{before, *partner}.has(*finding)) diff.new_findings.push_back(finding);
  }
  return diff;
}

}  // namespace assay::reports
