#pragma once

#include <span>

#include "reports/report.h"

// A report lists the findings that share a signature as one, and so it does all of a backend's unchecked rules, all
// refusals with one message, those of one operator or family, and those of edge inputs. Each keeps its own finding
// among the `members`. Triage and known failures work on those, so that one form, rule or operator never stands in for
// another.
namespace assay::reports {

// Refusals and unchecked rules with the same key are listed as one. Empty for any other finding.
std::string fold_key(const Finding& finding);

// Gives each of these findings, which have no members, the id under which it is listed: that of the first like it.
class ListedIds {
 public:
  std::string of(const Finding& finding);

 private:
  using Key = std::tuple<std::string, bool, std::string>;  // The backend, whether it is known, and a signature.

  std::string by_signature(const Finding& finding);

  std::map<std::string, std::string> by_id_;
  std::map<Key, std::string> by_signature_;
  std::map<std::string, std::string> by_key_;
  std::map<std::pair<std::string, std::string>, std::string> by_subject_;  // By kind and operator.
};

// The findings as a report lists them: folded and ranked.
std::vector<Finding> fold(std::vector<Finding> findings);
// Its members, or else itself.
std::span<const Finding> members_of(const Finding& finding);
// Whether its members are refusals or unchecked rules, and not the forms of one bug.
bool is_list(const Finding& finding);
bool share_a_signature(const Finding& a, const Finding& b);
std::vector<Finding> unfold(std::span<const Finding> listed);

}  // namespace assay::reports
