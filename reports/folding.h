#pragma once

#include <span>

#include "reports/report.h"

// A report lists all of a backend's unchecked rules as one finding. So it does all refusals with one message, those of
// one operator, and those of edge inputs. Each keeps its own finding among the `members`. Triage, known failures and
// comparisons work on those, so that one rule or operator never stands in for another.
namespace assay::reports {

// Findings with the same key are listed as one. Empty for one that is always listed alone.
std::string fold_key(const Finding& finding);

// Gives each of these findings, which have no members, the id under which it is listed: that of the first with its key.
class ListedIds {
 public:
  std::string of(const Finding& finding);

 private:
  std::map<std::string, std::string> by_key_;
  std::map<std::pair<std::string, std::string>, std::string> by_subject_;  // By kind and operator.
};

// The findings as a report lists them: folded and ranked.
std::vector<Finding> fold(std::vector<Finding> findings);
// Its members, or else itself.
std::span<const Finding> members_of(const Finding& finding);
std::vector<Finding> unfold(std::span<const Finding> listed);

}  // namespace assay::reports
