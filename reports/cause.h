#pragma once

#include "reports/report.h"

// When two failures count as one, so that only one repro is kept. These rules need no backend, so they also serve to
// merge reports. What is only likely to be one cause is left to folding.h.
namespace assay::reports {

// What the model asks of an operator, as opposed to its types, sizes and numbers.
bool is_request(const Trait& trait);
// Whether the diagnosis is that the attribute or input of this trait is ignored, whatever its value.
bool ignores(const Trigger& trigger, const Trait& trait);

bool is_of_lower_precision(const Trigger& trigger);
// Whether it is known that some switch cures it.
bool has_cure(const Trigger& trigger);
// Whether the finding is about the accuracy that these switches' parts give up on purpose.
bool is_loss_by(const Finding& finding, const std::vector<std::string>& switches);
// The operators of the case that one of a finding's conditions describes.
const std::vector<std::string>& ops_of(const Finding& finding, const Trigger& trigger);
// Whether its `ops` are not those of one repro, since further operators have joined it.
bool lists_separate_operators(const Finding& finding);

// The way in which a case fails, with the ways that one bug gives by turns counted as one.
struct FailureMode {
  Status status = Status::fail;
  std::string reason;

  bool operator==(const FailureMode&) const = default;
};
FailureMode mode_of(const Verdict& verdict, const Trigger& trigger);
FailureMode mode_of(const Finding& finding, const Trigger& trigger);

// The traits that name a cause in its finding's id: the diagnosis, else the needs, else the rest without amounts.
std::vector<Trait> key_traits(const Trigger& trigger);
// Whether two findings agree in all that enters an id, but for the backend. Their ids may still differ, as when
// different versions of Assay made them.
bool have_one_key(const Finding& a, const Finding& b);

// Whether the cause behind `general` would account for `specific`.
bool accounts_for(const Trigger& general, const Trigger& specific);

// Whether both name the changes that made an idiom fail, and have none in common.
bool are_other_changes(const std::set<std::string>& a, const std::set<std::string>& b);

// Whether `later` belongs to `earlier`, even if its id is another. A known failure never covers a wider one.
bool have_one_cause(const Finding& earlier, const Finding& later);
// Widens `earlier` to hold both.
void absorb(Bounds& earlier, const Bounds& later);
// `earlier` gains the operators of `later`, unless either is a graph.
void add_operators(Finding& earlier, const Finding& later);
// Counts the cases of `later` towards `earlier`, whose id and repro stay.
void absorb(Finding& earlier, const Finding& later);

}  // namespace assay::reports
