#include "reports/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/assessment.h"
#include "reports/cause.h"
#include "reports/count_changes.h"
#include "reports/folding.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

// Between runs of different cases, the share of refusals must rise by this many standard errors to count.
constexpr double least_standard_errors = 4;

// Two runs may arrive at one cause from different cases, and so under different ids.
bool look_alike(const Finding& earlier, const Finding& later) {
  return have_one_cause(earlier, later) || (!earlier.known && share_a_signature(earlier, later));
}

// One backend in one report.
struct Side {
  const Report& report;
  const BackendReport& backend;

  const Support* support(const std::string& op) const {
    const auto found = backend.support.find(op);
    return found == backend.support.end() ? nullptr : &found->second;
  }

  bool has(const Finding& listed) const {
    return std::ranges::all_of(members_of(listed), [&](Finding finding) {
      finding.backend = backend.label;
      return std::ranges::any_of(report.findings, [&](const Finding& own) {
        return std::ranges::any_of(members_of(own), [&](const Finding& member) { return look_alike(member, finding); });
      });
    });
  }

  bool has_tried(const Finding& finding) const {
    if (!shows_support(finding.first_suite) && !backend.by_suite.contains(finding.first_suite)) return false;
    return backend.support.empty() ||
           std::ranges::any_of(finding.ops, [&](const std::string& op) { return support(op) != nullptr; });
  }
};

bool have_same_cases(const Report& a, const Report& b) {
  return a.seed == b.seed && a.selection == b.selection && a.assay_version == b.assay_version && a.shard == b.shard &&
         a.shards == b.shards && a.complete && b.complete && !a.selection.contains("--time");
}

// For runs of different cases.
bool refuses_more(const Counts& from, const Counts& to) {
  if (from.total() == 0 || to.total() == 0) return false;
  const auto share = [](int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  const auto has_fallen = [&](int64_t had, int64_t has) {
    const double pooled = share(had + has, from.total() + to.total());
    const double error = std::sqrt(pooled * (1 - pooled) * (share(1, from.total()) + share(1, to.total())));
    return share(had, from.total()) - share(has, to.total()) > least_standard_errors * error;
  };
  // It is no loss when a backend starts to refuse cases that it used to get wrong, so passes must have gone too.
  return has_fallen(from.claimed(), to.claimed()) && has_fallen(from.proved(), to.proved());
}

// What `to` lacks and `from` has. With the sides swapped, that is what was gained.
class Shortfall {
 public:
  // With `cases`, it only puts into words what those have shown.
  Shortfall(Side from, Side to, bool is_gain, const CaseChanges* cases)
      : from_(from), to_(to), is_gain_(is_gain), cases_(cases) {}

  std::vector<SupportChange> list() && {
    for (const auto& [op, support] : from_.backend.support) {
      const Support* other = to_.support(op);
      if (other != nullptr && (!is_comparable() || has_changed_cases(op))) compare_operator(op, support, *other);
    }
    return std::move(changes_);
  }

 private:
  bool is_comparable() const { return cases_ != nullptr && cases_->other_cases == 0; }
  bool has_changed_cases(const std::string& op) const {
    return cases_->groups.contains(op) && std::ranges::any_of(cases_->groups.at(op), [&](const auto& entry) {
             return is_gain_ == (entry.first == CaseChanges::Kind::now_passes);
           });
  }

  void compare_operator(const std::string& op, const Support& had, const Support& has) {
    const Assessment before = assess(from_.report, op, had);
    const Assessment after = assess(to_.report, op, has);
    if (had.counts.proved() == 0) return;
    if (after.state == State::refused) return add(op, "the operator", "refused: " + after.words);

    bool names_refusal = false;
    for (const Caveat& caveat : after.caveats) {
      const Finding* finding = to_.report.finding(caveat.limitation->finding);
      if (caveat.is_refusal() ? !caveat.is_total : finding == nullptr || from_.has(*finding)) continue;
      if (!caveat.is_refusal() && cases_ != nullptr && !is_gain_ &&
          !cases_->findings_with_new_cases.contains(finding->id))
        continue;
      std::set<std::string> values;
      for (const std::string& value : caveat.values) {
        const auto state = before.features.find(caveat.feature.value().with_value(value));
        if (state != before.features.end() && state->second <= State::partial) values.insert(value);
      }
      if (values.empty()) continue;
      add(op, feature_words(has, caveat.feature.value(), values),
          caveat.is_refusal() ? "refused: " + caveat.limitation->reason
                              : fmt::format("{}wrong: {}", caveat.known ? "known " : "", finding->id),
          caveat.known);
      names_refusal = names_refusal || caveat.is_refusal();
    }
    if (!names_refusal && !is_comparable()) compare_refusals(op, had.counts, has.counts);
  }

  void compare_refusals(const std::string& op, const Counts& had, const Counts& has) {
    if (!refuses_more(had, has)) return;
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
  const CaseChanges* cases_;
  std::vector<SupportChange> changes_;
};

void compare_findings(Diff& diff, const Side& before, const Side& after, const CaseChanges* cases) {
  int64_t untried = 0;
  for (const Finding& finding : before.report.findings) {
    if (finding.backend != before.backend.label || after.has(finding)) continue;
    // Of many rules or refusals that are listed as one, some may be mended while others still fail.
    const bool still_fails = cases != nullptr && cases->findings_still_failing.contains(finding.id);
    if (still_fails && finding.members.empty()) continue;
    for (const Finding& member : members_of(finding)) {
      if (after.has(member)) continue;
      if (after.has_tried(member)) {
        diff.fixed_findings.push_back(&member);
      } else {
        ++untried;
      }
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

std::string_view words_for(CaseChanges::Kind kind) {
  constexpr std::array words{"that did not fail, and now fail",  "that did not fail, and are now known failures",
                             "that passed, and are now refused", "that passed, and are now inconclusive",
                             "that passed, and are now missing", "that now need a looser grade of arithmetic",
                             "that did not pass, and now pass"};
  return words.at(static_cast<size_t>(kind));
}

void list_changed_cases(Diff& diff, const std::string& label, const CaseChanges& cases) {
  for (const auto& [name, kinds] : cases.groups) {
    for (const auto& [kind, group] : kinds) {
      std::string words = fmt::format("cases {}: ", words_for(kind));
      if (group.first_case.empty()) {
        words += "at least " + grouped(group.cases);
      } else {
        words += fmt::format("{}, first {}", grouped(group.cases), group.first_case);
      }
      if (!group.detail.empty()) words += fmt::format(" ({})", group.detail.substr(0, group.detail.find('\n')));
      (kind == CaseChanges::Kind::now_passes ? diff.gained : diff.lost)
          .push_back({label, name, readable(words), kind == CaseChanges::Kind::now_known});
    }
  }
  if (cases.other_cases == 0) return;
  diff.remarks.push_back(
      fmt::format("{}: another build of Assay made {} differently, so only causes were compared there", label,
                  counted(cases.other_cases, "case")));
}

// `cases` is null if the runs had different ones.
void compare_backends(Diff& diff, const Side& before, const Side& after, const CaseChanges* cases) {
  for (const char* key : {"spec", "version", "device", "driver", "isa"}) {
    const auto was = before.backend.description.find(key);
    const auto is = after.backend.description.find(key);
    if (was == before.backend.description.end() || is == after.backend.description.end() || *was == *is) continue;
    diff.remarks.push_back(
        fmt::format("{}: the {} was {}, and is {}", after.backend.label, key, was->second, is->second));
  }
  compare_findings(diff, before, after, cases);
  compare_operator_lists(diff, before, after);
  std::ranges::move(Shortfall(before, after, false, cases).list(), std::back_inserter(diff.lost));
  std::ranges::move(Shortfall(after, before, true, cases).list(), std::back_inserter(diff.gained));
  if (cases != nullptr) list_changed_cases(diff, after.backend.label, *cases);
}

const BackendReport* partner_of(const BackendReport& backend, const Report& own, const Report& other) {
  return own.backends.size() == 1 && other.backends.size() == 1 ? other.backends.data()
                                                                : other.find_backend(backend.label);
}

// By the label in the new run. None if the runs had different cases.
std::map<std::string, CaseChanges> find_changed_cases(Diff& diff, const Report& before, const Report& after,
                                                      ResultReader* old_results, ResultReader* new_results) {
  if (!have_same_cases(before, after)) return {};
  std::map<std::string, std::string> labels;
  for (const BackendReport& backend : before.backends) {
    if (const BackendReport* partner = partner_of(backend, before, after)) labels[backend.label] = partner->label;
  }
  try {
    if (old_results != nullptr && new_results != nullptr) {
      return compare_cases(before, *old_results, after, *new_results, labels);
    }
  } catch (const BadReport& error) {
    diff.remarks.emplace_back(error.what());
  }
  diff.remarks.emplace_back("counts were compared; with the results.jsonl of both runs, each case would be");
  std::map<std::string, CaseChanges> all;
  for (const auto& [old_label, label] : labels) {
    all[label] = compare_counts(before, *before.find_backend(old_label), after, *after.find_backend(label));
  }
  return all;
}

// A known failure that the new run had too was tested against the finding there, and did not cover it.
bool has_new_cause(const Finding& finding, const Side& before, const Report& after) {
  Finding same = finding;
  same.backend = before.backend.label;
  const auto has_member = [](const Report& report, const auto& test) {
    return std::ranges::any_of(report.findings,
                               [&](const Finding& listed) { return std::ranges::any_of(members_of(listed), test); });
  };
  return !has_member(before.report, [&](const Finding& old) {
    if (!look_alike(old, same)) return false;
    return finding.known || !has_member(after, [&](const Finding& listed) {
             return listed.known && listed.backend == finding.backend &&
                    (listed.id == old.id || have_one_key(listed, old));
           });
  });
}

// The finding itself if all of it is new, or else its new members.
std::vector<const Finding*> new_parts_of(const Finding& finding, const Side& before, const Report& after) {
  std::vector<const Finding*> parts;
  for (const Finding& member : members_of(finding)) {
    if (has_new_cause(member, before, after)) parts.push_back(&member);
  }
  if (parts.size() == members_of(finding).size()) return {&finding};
  return parts;
}

}  // namespace

bool lacks_cases(const Report& before, const Report& after) {
  return !after.complete || (after.shards > 1 && (after.shard != before.shard || after.shards != before.shards));
}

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
  add(std::ssize(fixed_findings), "finding", " mended");
  add(std::ssize(gained), "piece", " of support gained");
  if (parts.empty()) return "no change";
  return fmt::format("{} ({})", is_regression() ? "regressed" : "no regression", fmt::join(parts, ", "));
}

Diff compare(const Report& before, const Report& after, ResultReader* old_results, ResultReader* new_results) {
  Diff diff;
  if (!before.complete) diff.remarks.emplace_back("the old run is incomplete");
  if (lacks_cases(before, after)) {
    diff.remarks.push_back(after.complete ? fmt::format("the new run is only shard {}/{}; merge the shards first",
                                                        after.shard, after.shards)
                                          : "the new run is incomplete");
  }
  if (before.complete && after.complete && !have_same_cases(before, after)) {
    diff.remarks.emplace_back("the runs had different cases, so a rare finding may come or go by chance");
  }
  const std::map<std::string, CaseChanges> changes = find_changed_cases(diff, before, after, old_results, new_results);
  const auto cases_of = [&](const std::string& label) {
    return changes.contains(label) ? &changes.at(label) : nullptr;
  };
  for (const BackendReport& backend : before.backends) {
    if (const BackendReport* partner = partner_of(backend, before, after)) {
      compare_backends(diff, {before, backend}, {after, *partner}, cases_of(partner->label));
    } else {
      diff.lost.push_back({backend.label, "all", "the backend is not in the new run"});
    }
  }
  for (const BackendReport& backend : after.backends) {
    if (partner_of(backend, after, before) == nullptr) diff.remarks.push_back(backend.label + " is not in the old run");
  }
  for (const Finding* finding : by_urgency(after)) {
    const BackendReport* partner = partner_of(*after.find_backend(finding->backend), after, before);
    const std::vector<const Finding*> parts =
        partner == nullptr ? std::vector{finding} : new_parts_of(*finding, {before, *partner}, after);
    if (parts.empty()) continue;
    const CaseChanges* cases = cases_of(finding->backend);
    if (partner == nullptr || cases == nullptr || cases->findings_with_new_cases.contains(finding->id)) {
      diff.new_findings.insert(diff.new_findings.end(), parts.begin(), parts.end());
    } else {
      diff.remarks.push_back(
          fmt::format("{}: the cases of {} failed before too, under another finding", finding->backend, finding->id));
    }
  }
  return diff;
}

}  // namespace assay::reports
