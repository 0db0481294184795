#include <nlohmann/json.hpp>

#include "conformance/audit/outcome.h"
#include "engine/base/version.h"

namespace assay::audit {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Score& score) {
  return {{"planted", score.planted},           {"caught", score.caught},
          {"median_cases", score.median_cases}, {"most_cases", score.most_cases},
          {"onnx_tested", score.onnx_tested},   {"onnx_caught", score.onnx_caught},
          {"studied", score.studied},           {"well_reported", score.well_reported},
          {"replayed", score.replayed},         {"only_strict", score.only_strict}};
}

Json json_of(const Outcome& outcome) {
  const Fault& fault = *outcome.fault;
  Json json{{"name", fault.name()}, {"kind", fault.kind}, {"op", fault.op}, {"family", name_of(fault.family)}};
  if (!outcome.skipped.empty()) {
    json["skipped"] = outcome.skipped;
    return json;
  }
  json["caught"] = outcome.is_caught();
  json["cases"] = outcome.cases;
  if (outcome.is_caught()) json.update({{"case", outcome.caught_by}, {"verdict", outcome.verdict}});
  json["only_strict"] = !outcome.is_caught() && outcome.has_looser_grade;
  Json& over = json["caught_over"] = Json::array();
  for (const reports::Grade grade : outcome.caught_over) over.push_back(name_of(grade));
  if (outcome.caught_by_onnx) json["caught_by_onnx"] = *outcome.caught_by_onnx;
  if (const std::optional<Study>& study = outcome.study) {
    json["study"] = {{"findings", study->findings},
                     {"nodes", study->nodes},
                     {"elements", study->elements},
                     {"replays", study->replays},
                     {"well_reported", outcome.is_well_reported()}};
  }
  return json;
}

}  // namespace

std::string to_json(const Results& results) {
  Json json{{"assay_version", assay_version()}, {"seed", results.seed}, {"onnx_folders", results.onnx_folders}};
  json["score"]["all"] = json_of(Score::of(results.outcomes));
  for (const Family family : {Family::reported, Family::trap, Family::stale, Family::branch, Family::attention,
                              Family::mechanical, Family::pair}) {
    json["score"][std::string(name_of(family))] = json_of(Score::of(results.outcomes, family));
  }
  json["variants"] = json["false_alarms"] = Json::array();
  for (const VariantScore& variant : results.alarms.variants) {
    json["variants"].push_back({{"name", variant.name},
                                {"checks", variant.checks},
                                {"false_alarms", variant.false_alarms},
                                {"budget_used", variant.budget_used}});
  }
  for (const FalseAlarm& alarm : results.alarms.first) {
    json["false_alarms"].push_back({{"variant", alarm.variant}, {"case", alarm.case_id}, {"detail", alarm.detail}});
  }
  json["faults"] = Json::array();
  for (const Outcome& outcome : results.outcomes) json["faults"].push_back(json_of(outcome));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace assay::audit
