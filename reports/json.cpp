#include "reports/json.h"

#include "reports/assessment.h"
#include "reports/json_fields.h"
#include "reports/plain_line.h"

namespace assay::reports {

// A field that is added here also goes into schemas/ and docs/formats.md.

template <class AnyRecord>
void fields(AnyRecord& record, Result& result) {
  Verdict& verdict = result.verdict;
  record.required("case", result.case_id);
  record.required("suite", result.suite);
  record.required("ops", result.ops);
  record.required("backend", result.backend);
  record.required("status", verdict.status);
  record.required("reason", verdict.reason);
  record.required("known", result.known);
  record.if_set("op", result.op);
  record.if_set("variant", result.variant);
  record.if_set("dtype", result.dtype);
  record.if_set("features", result.features);
  record.if_set("detail", verdict.detail);
  record.if_set("why", verdict.why);
  record.if_set("finding", result.finding);
  if (record.is_reading() || verdict.median_tolerance > 0 || verdict.budget_used > 0) {
    record("budget_used", verdict.budget_used);
    record("median_tolerance", verdict.median_tolerance);
  }
  record.if_set("by_stored_outputs", verdict.by_stored_outputs);
  record.if_set("expanded", result.expanded);
  record.if_set("implementations", result.implementations);
}

void fields(Record& record, Setback& setback) {
  record.if_set("finding", setback.finding);
  record.if_set("why", setback.why);
  record.if_set("reason", setback.reason);
  record.required("cases", setback.cases);
  record("features", setback.features);
}

void fields(Record& record, Support& support) {
  record.required("counts", support.counts);
  record("expanded", support.expanded);
  record("budget_used", support.budget_used);
  record("implementations", support.implementations);
  record("setbacks", support.setbacks);
  if (!record.is_reading()) return;
  record("features", support.by_feature);
  std::erase_if(support.by_feature, [](const auto& feature) { return feature.second.total() == 0; });
}

void fields(Record& record, Coverage& coverage) {
  record.required("values", coverage.values);
  record.required("pairs", coverage.pairs);
}

void fields(Record& record, Trigger& trigger) {
  record("needs", trigger.needs);
  // These are never summed, so they may pass the bound on counts, as a Slice's end does.
  std::map<std::string, uint64_t> amounts(trigger.at_least.begin(), trigger.at_least.end());
  record("at_least", amounts);
  if (record.is_reading()) {
    for (const auto& [name, amount] : amounts)
      trigger.at_least[name] = static_cast<int64_t>(std::min<uint64_t>(amount, INT64_MAX));
  }
  record("diagnosis", trigger.diagnosis);
}

void fields(Record& record, Diagram::Node& node) {
  record.required("op", node.op);
  record("name", node.name);
  record("details", node.details);
  record("sources", node.sources);
}

void fields(Record& record, Difference::Element& element) {
  record("position", element.position);
  record("expected", element.expected);
  record("got", element.got);
  record("wrong", element.wrong);
}

void fields(Record& record, Difference& difference) {
  record("output", difference.output);
  record("shape", difference.shape);
  record("wrong", difference.wrong);
  record("where", difference.where);
  record("map", difference.map);
  record("elements", difference.elements);
}

void fields(Record& record, Finding& finding) {
  record.required("id", finding.id);
  record.required("backend", finding.backend);
  record.required("ops", finding.ops);
  record.required("status", finding.status);
  record.required("reason", finding.reason);
  record("detail", finding.detail);
  record.required("cases", finding.cases);
  record("first_case", finding.first_case);
  record("smallest", finding.smallest);
  record("values", finding.values);
  record.required("trigger", finding.trigger);
  record("passes_if", finding.passes_if);
  record("notes", finding.notes);
  record("elsewhere", finding.elsewhere);
  record("conditions", finding.conditions);
  record("shrunk", finding.shrunk);
  record.required("known", finding.known);
  record("known_reason", finding.known_reason);
  record.required("repro", finding.repro);
  record("graph", finding.diagram.nodes);
  record("differences", finding.differences);
}

void fields(Record& record, Mended& mended) {
  record.required("id", mended.id);
  record.required("backend", mended.backend);
  record("file", mended.file);
}

namespace {

void heading_fields(Record& record, Report& report) {
  record.required("assay_version", report.assay_version);
  record("command", report.command);
  record.required("seed", report.seed);
  record("selection", report.selection);
  record("shard", report.shard);
  record("shards", report.shards);
  record.required("complete", report.complete);
}

void list_fields(Record& record, Report& report) {
  record.required("findings", report.findings);
  record("mended", report.mended);
  record("possible_features", report.possible_features);
  record("coverage", report.coverage);
}

// What the assessment adds is never read back, since it follows from the counts.
Json support_json(const Support& support, const Assessment& assessment) {
  Json json = Json::object();
  json["state"] = name_of(assessment.state);
  json["known"] = assessment.known;
  json["words"] = assessment.words;
  json["claimed"] = support.counts.claimed();
  json["proved"] = support.counts.proved();
  Record record = Record::writing(json);
  fields(record, const_cast<Support&>(support));
  for (size_t i = 0; i < assessment.caveats.size(); ++i)
    json["setbacks"][i]["where"] = assessment.caveats[i].where(support);
  Json& features = json["features"] = Json::object();
  for (const auto& [feature, state] : assessment.features) {
    (features[feature] = counts_json(counts_of(support, feature), false))["state"] = name_of(state);
  }
  return json;
}

void write_backends(Json& json, const Report& report) {
  for (const char* section : {"backends", "summary", "suites", "support"}) json[section] = Json::object();
  for (const BackendReport& backend : report.backends) {
    json["backends"][backend.label] = written(backend.description);
    json["summary"][backend.label] = written(backend.summary);
    json["suites"][backend.label] = written(backend.by_suite);
    Json& support = json["support"][backend.label] = Json::object();
    for (const auto& [op, entry] : backend.support) support[op] = support_json(entry, assess(report, op, entry));
  }
}

void read_backends(const Json& json, Report& report) {
  std::map<std::string, std::map<std::string, std::string>> descriptions;
  std::map<std::string, Counts> summaries;
  std::map<std::string, std::map<std::string, Counts>> suites;
  std::map<std::string, std::map<std::string, Support>> support;
  Record record = Record::reading(json);
  record.required("backends", descriptions);
  record.required("summary", summaries);
  record("suites", suites);
  record.required("support", support);
  for (const auto& entry : json["backends"].items()) {
    const std::string& label = entry.key();
    if (!summaries.contains(label)) throw Mismatch{"the backend \"" + label + "\" is missing", "/summary"};
    report.backends.push_back({label, descriptions[label], summaries[label], suites[label], std::move(support[label])});
  }
}

void check_sense(const Report& report) {
  if (report.backends.empty()) throw Mismatch{"there is none", "/backends"};
  if (report.shard < 1 || report.shard > report.shards) throw Mismatch{"expected 1 up to \"shards\"", "/shard"};
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    const std::string path = "/findings/" + std::to_string(i);
    if (report.find_backend(finding.backend) == nullptr)
      throw Mismatch{"no backend is \"" + finding.backend + "\"", path};
    if (report.finding(finding.id) != &finding) throw Mismatch{"the id \"" + finding.id + "\" is taken", path};
  }
}

Report read_report(const Json& json) {
  expect(json.is_object(), "an object", json);
  Record record = Record::reading(json);
  int64_t version = 0;
  record.required("schema_version", version);
  if (version != schema_version) {
    throw Mismatch{"its schema_version is " + std::to_string(version) + ", and this Assay reads " +
                   std::to_string(schema_version)};
  }
  Report report;
  heading_fields(record, report);
  read_backends(json, report);
  list_fields(record, report);
  check_sense(report);
  return report;
}

BadReport bad(std::string_view file, const Mismatch& mismatch) {
  return BadReport(std::string(file) + ": " + (mismatch.path.empty() ? "" : "at " + mismatch.path + ": ") +
                   mismatch.problem);
}

Result read_result(std::string_view line) {
  Result result;
  PlainLine plain(line);
  fields(plain, result);
  if (plain.has_read_all()) return result;
  result = {};
  read(parse_json(line), result);
  return result;
}

}  // namespace

std::string to_json_line(const Result& result) { return dump_line(written(result)) + '\n'; }

std::string to_json(const Report& report) {
  Json json{{"schema_version", schema_version}};
  Record record = Record::writing(json);
  heading_fields(record, const_cast<Report&>(report));
  write_backends(json, report);
  list_fields(record, const_cast<Report&>(report));
  return dump_page(json);
}

Report parse_report(std::string_view json, std::string_view file) {
  try {
    return read_report(parse_json(json));
  } catch (const Mismatch& mismatch) {
    throw bad(file, mismatch);
  }
}

Result parse_result(std::string_view line, std::string_view file) {
  try {
    return read_result(line);
  } catch (const Mismatch& mismatch) {
    throw bad(file, mismatch);
  }
}

std::vector<std::string> list_repros(std::string_view report_json) {
  std::vector<std::string> repros;
  try {
    for (const Finding& finding : read_report(parse_json(report_json)).findings) repros.push_back(finding.repro);
  } catch (const Mismatch&) {
    return {};
  }
  return repros;
}

std::optional<Result> ResultReader::next() {
  int64_t end = offset_;
  while (std::getline(stream_, line_)) {
    ++line_number_;
    end += std::ssize(line_) + (stream_.eof() ? 0 : 1);
    if (line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
    line_.erase(line_.find_last_not_of(" \t\r") + 1);
    if (line_.empty()) continue;
    try {
      Result result = read_result(line_);
      offset_ = end;
      return result;
    } catch (const Mismatch& mismatch) {
      if (!stream_.eof() || !line_.starts_with('{') || Json::accept(line_)) throw bad(place(), mismatch);
    }
  }
  if (stream_.bad()) throw BadReport(file_ + ": it cannot be read");
  return std::nullopt;
}

std::string ResultReader::place() const { return file_ + ", line " + std::to_string(line_number_); }

}  // namespace assay::reports
