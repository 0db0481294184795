#include "reports/json.h"

#include "reports/assessment.h"
#include "reports/folding.h"
#include "reports/json_fields.h"
#include "reports/migration.h"
#include "reports/ranking.h"

namespace assay::reports {

// A field that is added here also goes into schemas/, with its description.

void fields(Record& record, Result& result) {
  Verdict& verdict = result.verdict;
  record.required("case", result.case_id);
  record.required("suite", result.suite);
  record.required("ops", result.ops);
  record.required("backend", result.backend);
  record.required("status", verdict.status);
  record.required("reason", verdict.reason);
  record.required("known", result.known);
  record.if_set("path", result.path);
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
  const bool has_grade =
      (is_proved(verdict.status) && result.suite != invalid_suite) || verdict.arithmetic != Grade::standard;
  if (record.is_reading() || has_grade) record("arithmetic", verdict.arithmetic);
  record.if_set("measured_budget", verdict.has_measured_budget);
  record.if_set("by_stored_outputs", verdict.by_stored_outputs);
  record.if_set("excused", verdict.is_excused);
  record.if_set("bad_input", verdict.is_bad_input);
  record.if_set("expanded", result.expanded);
  record.if_set("further", result.is_further);
  record.if_set("implementations", result.implementations);
}

void fields(Record& record, Limitation& limitation) {
  record.if_set("finding", limitation.finding);
  record.if_set("why", limitation.why);
  record.if_set("reason", limitation.reason);
  record.required("cases", limitation.cases);
  record("features", limitation.features);
}

void fields(Record& record, GivenPath& given) {
  constexpr std::array<std::string_view, 3> kinds{"model", "folder", "layer_file"};
  std::string kind(kinds.at(static_cast<size_t>(given.kind)));
  record.required("path", given.path);
  record.required("kind", kind);
  record.required("cases", given.cases);
  const auto* const found = std::ranges::find(kinds, kind);
  if (found == kinds.end()) throw Mismatch{"expected model, folder or layer_file", "/kind"};
  given.kind = static_cast<GivenPath::Kind>(found - kinds.begin());
}

void fields(Record& record, PathCounts& counts) {
  record("judged", counts.judged);
  record("declined", counts.declined);
  record("inconclusive", counts.inconclusive);
  record("bad_input", counts.bad);
  record("excused", counts.excused);
  record.if_set("first_reason", counts.first_reason);
}

void fields(Record& record, RefusalCount& refusal) {
  record.required("kind", refusal.kind);
  record.required("reason", refusal.reason);
  record("first_case", refusal.first_case);
  record.required("cases", refusal.cases);
}

void fields(Record& record, Support& support) {
  record.required("counts", support.counts);
  if (record.is_reading() || support.further.total() > 0) record("further", support.further);
  record("expanded", support.expanded);
  record("budget_used", support.budget_used);
  record.if_set("looser_types", support.looser_types);
  record("implementations", support.implementations);
  record("setbacks", support.limitations);
  if (!record.is_reading()) return;
  record("features", support.by_feature);
  std::erase_if(support.by_feature, [](const auto& feature) { return feature.second.total() == 0; });
}

void fields(Record& record, Coverage& coverage) {
  record.required("values", coverage.values);
  record.required("pairs", coverage.pairs);
}

namespace {

// A trait of a condition. It has an amount unless it is one of the needs.
struct StoredTrait {
  Trait trait;
  // Amounts are never summed, so they may pass the bound on counts, as a Slice's end does.
  std::optional<uint64_t> at_least;
};

void fields(Record& record, StoredTrait& stored) {
  record.allow_only({"kind", "op", "name", "axis", "value", "at_least"});
  Trait& trait = stored.trait;
  std::string kind(name_of(trait.kind));
  record.required("kind", kind);
  const std::optional<Trait::Kind> parsed = parse_trait_kind(kind);
  if (!parsed) throw Mismatch{"no trait is of the kind '" + kind + "'", "/kind"};
  trait.kind = *parsed;
  record.if_set("op", trait.op);
  record.if_set("name", trait.name);
  if (trait.kind == Trait::Kind::axis_extent) record("axis", trait.axis);
  record.if_set("value", trait.value);
  record.if_set("at_least", stored.at_least);
}

}  // namespace

void fields(Record& record, Trigger& trigger) {
  std::vector<StoredTrait> traits;
  traits.reserve(trigger.needs.size() + trigger.at_least.size());
  for (const Trait& need : trigger.needs) traits.push_back({need});
  for (const auto& [trait, amount] : trigger.at_least) traits.push_back({trait, amount});
  std::optional<StoredTrait> diagnosis;
  if (trigger.diagnosis) diagnosis = {*trigger.diagnosis};
  record("traits", traits);
  record.if_set("explained_by", diagnosis);
  record.if_set("shortcut", trigger.is_shortcut);
  record.if_set("ops", trigger.ops);
  record.if_set("links", trigger.links);
  record.if_set("switches", trigger.switches);
  record.if_set("lossy", trigger.is_lossy);
  record.if_set("error_order", trigger.error_order);
  record.if_set("details", trigger.details);
  if (!record.is_reading()) return;

  for (const auto& [trait, amount] : traits) {
    if (amount) {
      trigger.at_least[trait] = static_cast<int64_t>(std::min<uint64_t>(*amount, INT64_MAX));
    } else {
      trigger.needs.insert(trait);
    }
  }
  if (diagnosis) trigger.diagnosis = diagnosis->trait;
  migrate_phrases(record, trigger);
}

void fields(Record& record, Bounds& bounds) {
  record.if_set("worst_error", bounds.worst_error);
  record.if_set("messages", bounds.messages);
  record.if_set("passing_types", bounds.passing_types);
  record.if_set("passes_from", bounds.passes_from);
  record.if_set("cases", bounds.cases);
}

void fields(Record& record, Fingerprints& fingerprints) {
  record("assay", fingerprints.assay);
  record("backends", fingerprints.backends);
  record("inputs", fingerprints.inputs);
  record("known", fingerprints.known);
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
  record("severity", finding.severity);
  record.required("backend", finding.backend);
  record.required("ops", finding.ops);
  record.required("status", finding.status);
  record.required("reason", finding.reason);
  record("detail", finding.detail);
  record.required("cases", finding.cases);
  record("first_case", finding.first_case);
  record.if_set("first_suite", finding.first_suite);
  record.if_set("first_path", finding.first_path);
  if (record.is_reading()) migrate_first_suite(finding);
  record("smallest", finding.smallest);
  record("values", finding.values);
  record.required("trigger", finding.trigger);
  record("passes_if", finding.passes_if);
  record("switches", finding.switches);
  record.if_set("changes", finding.changes);
  record.if_set("family", finding.family);
  record.if_set("signatures", finding.signatures);
  record.if_set("met_while_shrinking", finding.met_while_shrinking);
  record("notes", finding.notes);
  record("elsewhere", finding.elsewhere);
  record("conditions", finding.conditions);
  record("shrunk", finding.shrunk);
  record.if_set("bounds", finding.bounds);
  record.required("known", finding.known);
  record("known_reason", finding.known_reason);
  record.required("repro", finding.repro);
  record("graph", finding.diagram.nodes);
  record("differences", finding.differences);
  record.if_set("edge_inputs", finding.has_edge_inputs);
  if (record.is_reading() || !finding.members.empty()) record("members", finding.members);
  // Older reports have no severities.
  if (record.is_reading() && !record.has("severity")) finding.severity = severity_of(finding);
}

void fields(Record& record, Fixed& fixed) {
  record.required("id", fixed.id);
  record.required("backend", fixed.backend);
  record("file", fixed.file);
}

namespace {

void heading_fields(Record& record, Report& report) {
  record.required("assay_version", report.assay_version);
  record("command", report.command);
  record.required("seed", report.seed);
  record("selection", report.selection);
  record("paths", report.paths);
  record("shard", report.shard);
  record("shards", report.shards);
  record.required("complete", report.complete);
  record.if_set("fail_on", report.fail_on);
}

void list_fields(Record& record, Report& report) {
  record.required("findings", report.findings);
  record("mended", report.fixed);
  record("possible_features", report.possible_features);
  record("coverage", report.coverage);
  record.if_set("fingerprints", report.fingerprints);
}

// What the assessment adds is never read back, since it follows from the counts.
Json support_json(const Support& support, const Assessment& assessment) {
  Json json = Json::object();
  json["state"] = name_of(assessment.state);
  json["known"] = assessment.known;
  json["words"] = assessment.words;
  json["claimed"] = support.counts.claimed();
  json["proved"] = support.counts.proved();
  if (support.counts.proved() > 0) json["arithmetic"] = name_of(support.arithmetic());
  Record record = Record::writing(json);
  fields(record, const_cast<Support&>(support));
  for (size_t i = 0; i < assessment.caveats.size(); ++i)
    json["setbacks"][i]["where"] = assessment.caveats[i].where(support);
  Json& features = json["features"] = Json::object();
  for (const auto& [feature, state] : assessment.features) {
    (features[feature_text(feature)] = counts_json(counts_of(support, feature), false))["state"] = name_of(state);
  }
  return json;
}

void write_backends(Json& json, const Report& report) {
  for (const char* section : {"backends", "summary", "suites", "by_path", "refusals", "support"})
    json[section] = Json::object();
  for (const BackendReport& backend : report.backends) {
    json["backends"][backend.label] = written(backend.description);
    json["summary"][backend.label] = written(backend.summary);
    json["suites"][backend.label] = written(backend.by_suite);
    json["by_path"][backend.label] = written(backend.by_path);
    json["refusals"][backend.label] = written(backend.refusals);
    Json& support = json["support"][backend.label] = Json::object();
    for (const auto& [op, entry] : backend.support) support[op] = support_json(entry, assess(report, op, entry));
  }
}

void read_backends(const Json& json, Report& report) {
  std::map<std::string, std::map<std::string, std::string>> descriptions;
  std::map<std::string, Counts> summaries;
  std::map<std::string, std::map<std::string, Counts>> suites;
  std::map<std::string, std::map<std::string, Support>> support;
  std::map<std::string, std::map<std::string, PathCounts>> by_path;
  std::map<std::string, std::vector<RefusalCount>> refusals;
  Record record = Record::reading(json);
  record.required("backends", descriptions);
  record.required("summary", summaries);
  record("suites", suites);
  record("by_path", by_path);
  record("refusals", refusals);
  record.required("support", support);
  for (const auto& entry : json["backends"].items()) {
    const std::string& label = entry.key();
    if (!summaries.contains(label)) throw Mismatch{"the backend \"" + label + "\" is missing", "/summary"};
    report.backends.push_back({label, descriptions[label], summaries[label], suites[label], std::move(support[label]),
                               std::move(by_path[label]), std::move(refusals[label])});
  }
}

void check_sense(const Report& report) {
  if (report.backends.empty()) throw Mismatch{"there is none", "/backends"};
  if (report.shard < 1 || report.shard > report.shards) throw Mismatch{"expected 1 up to \"shards\"", "/shard"};
  std::set<std::string_view> ids;
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    const std::string path = "/findings/" + std::to_string(i);
    if (report.find_backend(finding.backend) == nullptr)
      throw Mismatch{"no backend is \"" + finding.backend + "\"", path};
    if (members_of(finding).front().id != finding.id) throw Mismatch{"its first member has another id", path};
    for (const Finding& member : members_of(finding)) {
      if (!ids.insert(member.id).second) throw Mismatch{"the id \"" + member.id + "\" is taken", path};
      if (member.backend != finding.backend || !member.members.empty())
        throw Mismatch{"a member is of another backend, or has members", path};
    }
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
  rank(report.findings);
  return report;
}

BadReport bad(std::string_view file, const Mismatch& mismatch) {
  return BadReport(std::string(file) + ": " + (mismatch.path.empty() ? "" : "at " + mismatch.path + ": ") +
                   mismatch.problem);
}

Result read_result(std::string_view line) {
  Result result;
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
    for (const Finding& finding : unfold(read_report(parse_json(report_json)).findings))
      repros.push_back(finding.repro);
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
