#include "reports/json.h"

#include <nlohmann/json.hpp>

namespace assay::reports {
namespace {

using Json = nlohmann::ordered_json;

// What a backend prints, or a model names its layers, need not be UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json counts_json(const Counts& counts) {
  Json json;
  for (const Status status : all_statuses) json[std::string(name_of(status))] = counts[status];
  return json;
}

Json counts_json(const std::map<std::string, Counts>& groups) {
  Json json = Json::object();
  for (const auto& [name, counts] : groups) json[name] = counts_json(counts);
  return json;
}

Json support_json(const Support& support) {
  Json json;
  json["counts"] = counts_json(support.counts);
  json["variants"] = counts_json(support.by_variant);
  json["dtypes"] = counts_json(support.by_dtype);
  json["refusals"] = support.refusals;
  json["budget_used"] = support.budget_used;
  json["expanded"] = support.expanded;
  return json;
}

Json trigger_json(const Trigger& trigger) {
  Json json;
  json["needs"] = trigger.needs;
  json["at_least"] = trigger.at_least;
  json["diagnosis"] = trigger.diagnosis;
  return json;
}

Json finding_json(const Finding& finding) {
  Json json;
  json["id"] = finding.id;
  json["backend"] = finding.backend;
  json["ops"] = finding.ops;
  json["status"] = name_of(finding.status);
  json["reason"] = finding.reason;
  json["detail"] = finding.detail;
  json["cases"] = finding.cases;
  json["first_case"] = finding.first_case;
  json["smallest"] = finding.smallest;
  json["values"] = finding.values;
  json["trigger"] = finding.trigger;
  json["passes_if"] = finding.passes_if;
  json["notes"] = finding.notes;
  json["elsewhere"] = finding.elsewhere;
  json["conditions"] = Json::array();
  for (const Trigger& trigger : finding.conditions) json["conditions"].push_back(trigger_json(trigger));
  json["shrunk"] = finding.shrunk;
  json["known"] = finding.known;
  json["known_reason"] = finding.known_reason;
  json["repro"] = finding.repro;
  return json;
}

}  // namespace

std::string to_json_line(const Result& result) {
  const Verdict& verdict = result.verdict;
  Json json;
  const auto set_if_given = [&](const char* key, const std::string& value) {
    if (!value.empty()) json[key] = value;
  };
  json["case"] = result.case_id;
  json["suite"] = result.suite;
  json["ops"] = result.ops;
  json["backend"] = result.backend;
  json["status"] = name_of(verdict.status);
  json["reason"] = verdict.reason;
  json["known"] = result.known;
  set_if_given("op", result.op);
  set_if_given("variant", result.variant);
  set_if_given("dtype", result.dtype);
  set_if_given("detail", verdict.detail);
  set_if_given("why", verdict.why);
  set_if_given("finding", result.finding);
  if (verdict.median_tolerance > 0 || verdict.budget_used > 0) {
    json["budget_used"] = verdict.budget_used;
    json["median_tolerance"] = verdict.median_tolerance;
  }
  if (verdict.by_stored_outputs) json["by_stored_outputs"] = true;
  if (result.expanded) json["expanded"] = true;
  if (!result.implementations.empty()) json["implementations"] = result.implementations;
  return dump(json, -1);
}

std::string to_json(const Report& report) {
  Json json;
  json["schema_version"] = schema_version;
  json["assay_version"] = report.assay_version;
  json["command"] = report.command;
  json["seed"] = report.seed;
  json["complete"] = report.complete;
  for (const char* section : {"backends", "summary", "suites", "support"}) json[section] = Json::object();
  for (const BackendReport& backend : report.backends) {
    json["backends"][backend.label] = backend.description;
    json["summary"][backend.label] = counts_json(backend.summary);
    json["suites"][backend.label] = counts_json(backend.by_suite);
    Json& support = json["support"][backend.label] = Json::object();
    for (const auto& [op, entry] : backend.support) support[op] = support_json(entry);
  }
  json["findings"] = Json::array();
  for (const Finding& finding : report.findings) json["findings"].push_back(finding_json(finding));
  json["mended"] = Json::array();
  for (const Mended& entry : report.mended) {
    json["mended"].push_back({{"id", entry.id}, {"backend", entry.backend}, {"file", entry.file}});
  }
  return dump(json, 2);
}

std::vector<std::string> list_repros(std::string_view report_json) {
  std::vector<std::string> repros;
  try {
    const Json report = Json::parse(report_json);
    for (const Json& finding : report.at("findings")) repros.push_back(finding.at("repro"));
  } catch (const Json::exception&) {
    return {};
  }
  return repros;
}

}  // namespace assay::reports
