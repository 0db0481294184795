#pragma once

#include <map>
#include <set>
#include "conformance/audit/fault.h"

// What an audit has measured.
namespace assay::audit {

// What a whole run on the fault's cases hands to the user.
struct Study {
  Strings findings;      // Each as its trigger.
  int64_t nodes = 0;     // The most in any repro.
  int64_t elements = 0;  // The most in any tensor of a repro.
  bool replays = true;   // Each repro fails again, and passes on the reference.
};

struct Outcome {
  const Fault* fault = nullptr;
  std::string skipped;  // Why it could not be planted.
  int64_t cases = 0;    // Up to the one that caught it, or all.
  std::string caught_by;
  std::string verdict;
  bool has_looser_grade = false;         // In some case, which --strict would fail.
  std::set<reports::Grade> caught_over;  // The looser grades of arithmetic on top of which it is caught too.
  std::optional<Study> study;
  std::optional<bool> caught_by_onnx;  // None if ONNX's data has no test for its operator.

  bool is_caught() const { return !caught_by.empty(); }
  // One finding for each cause, and for a single fault a small repro.
  bool is_well_reported() const;
};
using Outcomes = std::vector<Outcome>;

struct FalseAlarm {
  std::string variant;
  std::string case_id;
  std::string detail;
};

struct VariantScore {
  std::string name;
  int64_t checks = 0;
  int64_t false_alarms = 0;
  double budget_used = 0;  // The most, among the checks that passed.
};

struct Alarms {
  std::vector<VariantScore> variants;
  std::vector<FalseAlarm> first;  // At most 100.
};

// The counts of some outcomes.
struct Score {
  int64_t planted = 0;
  int64_t caught = 0;
  int64_t only_strict = 0;  // Missed, but caught with --strict.
  std::map<reports::Grade, int64_t> caught_over;
  int64_t median_cases = 0;  // Until caught.
  int64_t most_cases = 0;
  int64_t onnx_tested = 0;
  int64_t onnx_caught = 0;
  int64_t studied = 0;  // Of those caught.
  int64_t well_reported = 0;
  int64_t replayed = 0;

  // Without a family: of all but the pairs.
  static Score of(const Outcomes& outcomes, std::optional<Family> family = std::nullopt);
};

struct Results {
  uint64_t seed = 0;
  Outcomes outcomes;
  int64_t onnx_folders = 0;  // Those that the reference passes.
  Alarms alarms;
};
std::string to_json(const Results& results);

}  // namespace assay::audit
