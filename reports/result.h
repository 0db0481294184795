#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/grade.h"
#include "reports/trait.h"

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

constexpr bool is_proved(Status status) { return status == Status::pass || status == Status::convention; }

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
  imprecise,  // Right at a looser grade than `standard`, under --strict.
};
std::string_view name_of(Failure failure);

// The reasons of Status::crash and Status::timeout.
enum class Phase { prepare, run };
std::string_view name_of(Phase phase);

// For anything with a status and a reason: a verdict, a finding or a known failure.
bool failed_with(const auto& outcome, Failure failure) {
  return outcome.status == Status::fail && outcome.reason == name_of(failure);
}

struct Verdict {
  Status status = Status::pass;
  // For a fail, the Failure's name; for a crash or timeout, the Phase's; for a convention, its name;
  // otherwise a sentence.
  std::string reason;
  std::string detail;  // What went wrong, for people.
  std::string why;     // For unsupported: the kind of thing refused, such as "dtype".

  double budget_used = 0;              // The largest error as a share of its tolerance.
  double median_tolerance = 0;         // Of the output in which it is largest.
  Grade arithmetic = Grade::standard;  // The strictest way of computing that the outputs fit.
  bool has_measured_budget = false;    // The derived one was too wide, so the spread of several runs was used.
  bool by_stored_outputs = false;      // The oracle could not decide, so ONNX's tolerance was applied.
  // These two are kinds of inconclusive.
  bool is_excused = false;    // Something went wrong, but Assay cannot vouch for the case.
  bool is_bad_input = false;  // The case's files are broken.

  // For a crash or an error: the backend's part of `detail`, by which triage tells two apart. It is in no file.
  std::string message;

  static Verdict failed(Failure failure, std::string detail);
  void fail(Failure failure, std::string what);
  // Takes in the verdict on a further output or run. A failure outweighs all else, and a pass nothing.
  void combine(const Verdict& next);
  bool failed_with(Failure failure) const { return reports::failed_with(*this, failure); }
  bool stopped_in(Phase phase) const {
    return (status == Status::crash || status == Status::timeout) && reason == name_of(phase);
  }
};

// Its cases pass by being refused, which shows no support for anything. Their variant is the rule that they break.
inline constexpr std::string_view invalid_suite = "invalid";
// Its cases are the layers of a model that the user has named, each alone.
inline constexpr std::string_view model_suite = "model";
// Its cases are calls of a user's kernel, which computes a whole model in one piece.
inline constexpr std::string_view kernel_suite = "kernel";
// Its cases are groups of a model's layers.
inline constexpr std::string_view group_suite = "group";
// Its cases are such groups in miniature, with one thing changed. The model itself need not have their bugs.
inline constexpr std::string_view variation_suite = "variation";

constexpr bool is_part_of_model(std::string_view suite) {
  return suite == model_suite || suite == group_suite || suite == variation_suite;
}
// A graph's verdict says nothing about any one of its operators.
constexpr bool shows_support(std::string_view suite) {
  return suite != "graph" && suite != group_suite && suite != variation_suite && suite != invalid_suite;
}

// One case on one backend: a line of results.jsonl.
struct Result {
  std::string case_id;
  std::string path;  // The user's file or folder that it comes from, as typed.
  std::string suite;
  std::string op;  // The one that the case was made for. May be empty.
  std::string variant;
  std::string dtype;
  std::vector<std::string> ops;
  std::vector<Trait> features;  // None unless the suite shows support.
  std::string backend;
  Verdict verdict;
  std::vector<std::string> implementations;
  bool expanded = false;  // Operators that the runtime lacks were sent as standard ones.
  // It was drawn because a backend took too few of the operator's cases, so another run may not have it.
  bool is_further = false;
  bool known = false;
  std::string finding;  // Its id, for a failure.
};

}  // namespace assay::reports
