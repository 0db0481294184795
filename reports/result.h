#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::reports {

enum class Status { pass, fail, crash, timeout, unsupported, inconclusive, convention };
inline constexpr std::array all_statuses{Status::pass,        Status::fail,         Status::crash,     Status::timeout,
                                         Status::unsupported, Status::inconclusive, Status::convention};
std::string_view name_of(Status status);
std::optional<Status> parse_status(std::string_view name);

// Whether a result with this status belongs to a finding.
constexpr bool is_failure(Status status) {
  return status == Status::fail || status == Status::crash || status == Status::timeout;
}

// The reasons of Status::fail.
enum class Failure {
  value,
  shape,
  type,
  unwritten,
  overrun,
  race,
  uninitialised,
  input_changed,
  unstable,
  accepted_invalid,
  wrong_refusal,
  claimed_then_failed,
  stored_output,
};
std::string_view name_of(Failure failure);

struct Verdict {
  Status status = Status::pass;
  // For a fail, the Failure's name; for a crash or timeout, "prepare" or "run"; for a convention, its name;
  // otherwise a sentence.
  std::string reason;
  std::string detail;  // What went wrong, for people.
  std::string why;     // For unsupported: the kind of thing refused, such as "dtype".

  double budget_used = 0;          // The largest error as a share of its tolerance.
  double median_tolerance = 0;     // Of the output in which it is largest.
  bool by_stored_outputs = false;  // The reference lacks an operator, so ONNX's tolerance was applied.

  static Verdict failed(Failure failure, std::string detail);
  void fail(Failure failure, std::string what);
  bool failed_with(Failure failure) const { return status == Status::fail && reason == name_of(failure); }
};

// Its cases pass by being refused, which shows no support for anything. Their variant is the rule that they break.
inline constexpr std::string_view invalid_suite = "invalid";
// A graph's verdict says nothing about any one of its operators.
constexpr bool shows_support(std::string_view suite) { return suite != "graph" && suite != invalid_suite; }

// One case on one backend: a line of results.jsonl.
struct Result {
  std::string case_id;
  std::string suite;
  std::string op;  // The one that the case was made for. May be empty.
  std::string variant;
  std::string dtype;
  std::vector<std::string> ops;
  std::vector<std::string> features;  // Each is "name=value". None unless the suite shows support.
  std::string backend;
  Verdict verdict;
  std::vector<std::string> implementations;
  bool expanded = false;  // Operators that the runtime lacks were sent as standard ones.
  bool known = false;
  std::string finding;  // Its id, for a failure.
};

}  // namespace assay::reports
