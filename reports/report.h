#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "reports/result.h"

namespace assay::reports {

inline constexpr int schema_version = 1;

class Counts {
 public:
  int64_t operator[](Status status) const { return counts_[static_cast<size_t>(status)]; }
  void add(Status status, int64_t count = 1) { counts_[static_cast<size_t>(status)] += count; }
  int64_t total() const;
  int64_t failures() const { return (*this)[Status::fail] + (*this)[Status::crash] + (*this)[Status::timeout]; }

 private:
  std::array<int64_t, all_statuses.size()> counts_{};
};

// What one backend showed on the single-operator cases of one operator.
struct Support {
  Counts counts;
  std::map<std::string, Counts> by_variant;
  std::map<std::string, Counts> by_dtype;
  std::map<std::string, std::string> refusals;  // The first reason given for each kind of refusal.
  double budget_used = 0;                       // The most, among the cases that passed.
  bool expanded = false;
};

struct BackendReport {
  std::string label;
  std::map<std::string, std::string> description;  // Name, version, device and so on.
  Counts summary;
  std::map<std::string, Counts> by_suite;
  std::map<std::string, Support> support;  // By operator.
};

// What a shrunk case needs in order to fail: without any one of these traits it passes.
struct Trigger {
  std::set<std::string> needs;              // Those that tell causes apart, such as "Pad.mode=reflect" or "f16".
  std::map<std::string, int64_t> at_least;  // The rest, such as small extents.
  std::string diagnosis;                    // Such as "ignores Pad.mode", if the outputs show it.

  bool operator==(const Trigger&) const = default;
};

// Failures of one backend that appear to have one cause. The first case stands for them all.
struct Finding {
  std::string id;
  std::string backend;
  std::vector<std::string> ops;
  Status status = Status::fail;
  std::string reason;
  std::string detail;
  std::string first_case;
  int64_t cases = 0;
  std::string smallest;  // The repro's model on one line.
  std::string values;    // Its numbers, if they are few.
  std::string trigger;   // For people.
  std::vector<std::string> passes_if;
  std::vector<std::string> notes;
  std::map<std::string, std::string> elsewhere;  // The other backends' verdicts on the repro, by label.
  std::vector<Trigger> conditions;               // The repro's, then those of other cases that were found to be alike.
  int64_t shrunk = 0;                            // How many other cases had to be shrunk in full to see that.
  bool known = false;
  std::string known_reason;
  std::string repro;  // A folder, relative to the report.
};

// A known failure whose repro now passes.
struct Mended {
  std::string id;
  std::string backend;
  std::string file;  // The one that lists it.
};

// Everything in report.json. Its size does not grow with the number of results.
struct Report {
  std::string assay_version;
  std::vector<std::string> command;
  uint64_t seed = 0;
  bool complete = true;
  std::vector<BackendReport> backends;  // In the user's order.
  std::vector<Finding> findings;
  std::vector<Mended> mended;

  // Its backend, and its finding if it has one, must be listed already.
  void add(const Result& result);
  BackendReport& backend(std::string_view label);
  // Null if there is none.
  Finding* finding(std::string_view id);
};

}  // namespace assay::reports
