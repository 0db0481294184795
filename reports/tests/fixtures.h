#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <sstream>

#include "reports/json.h"

namespace assay::reports {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

// Decides a result from its case's features.
using Behaviour = std::function<void(Result&)>;

inline bool has(const Result& result, const std::string& feature) {
  return std::ranges::count(result.features, parse_feature(feature)) > 0;
}

inline void refuse(Result& result, const std::string& why, const std::string& reason) {
  result.verdict = {.status = Status::unsupported, .reason = reason, .why = why};
}

inline void fail(Result& result, const std::string& finding) {
  result.verdict = Verdict::failed(Failure::value, "Y[0] expected 1, got 2");
  result.finding = finding;
}

inline void is_right(Result& /*result*/) {}

inline void gets_reverse_wrong(Result& result) {
  if (has(result, "direction=reverse") && !has(result, "size=empty")) fail(result, "lstm-1");
}

inline void refuses_f64(Result& result) {
  if (has(result, "dtype=f64")) refuse(result, "dtype", "no f64 here");
}

// The periods have no common factor, so the features are independent.
inline Result lstm_result(int64_t index) {
  const std::array directions{"forward", "reverse", "bidirectional"};
  const std::string dtype = index % 5 == 4 ? "f64" : "f32";
  return {.case_id = "layer/LSTM/" + std::to_string(index),
          .suite = "layer",
          .op = "LSTM",
          .dtype = dtype,
          .ops = {"LSTM"},
          .features = {Trait::feature("P", index % 2 == 0   ? "absent"
                                           : index % 4 == 1 ? "constant"
                                                            : "input"),
                       Trait::feature("direction", directions.at(index % 3)), Trait::feature("dtype", dtype),
                       Trait::feature("size", index % 7 == 6 ? "empty" : "tiny")},
          .backend = "mine"};
}

// A run of LSTM cases on one backend, as the recorder would leave it.
struct Sample {
  explicit Sample(const Behaviour& behaviour, int64_t cases = 420, int64_t shard = 1, int64_t shards = 1) {
    report = {.assay_version = "1.2", .command = {"check"}, .shard = shard, .shards = shards};
    report.backends.push_back({"mine", {{"name", "mine"}, {"spec", "plugin:lib mine.so"}, {"version", "0.3"}}});
    for (int64_t index = shard - 1; index < cases; index += shards) {
      Result result = lstm_result(index);
      behaviour(result);
      if (!result.finding.empty() && report.finding(result.finding) == nullptr) add_finding(result);
      report.add(result);
      results += to_json_line(result);
    }
  }

  void add_finding(const Result& result) {
    report.findings.push_back({.id = result.finding,
                               .backend = "mine",
                               .ops = result.ops,
                               .reason = "value",
                               .first_case = result.case_id,
                               .first_suite = result.suite,
                               .conditions = {{.needs = {Trait{Trait::Kind::setting, "LSTM", result.finding}}}},
                               .repro = "findings/" + result.finding});
  }
  const Support& support() const { return report.backends[0].support.at("LSTM"); }

  Report report;
  std::string results;
};

}  // namespace assay::reports
