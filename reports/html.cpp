#include "reports/html.h"

#include "reports/assessment.h"
#include "reports/json_fields.h"
#include "reports/outcome.h"
#include "reports/ranking.h"
#include "reports/unjudged.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

// All that the page says is worded here, as in the other formats. Its scripts only lay it out.
class PageData {
 public:
  PageData(const Report& report, std::string_view folder) : report_(report), folder_(folder) {}

  // What matters most takes its room first.
  Json make() && {
    const Outcome outcome = outcome_of(report_);
    Json page = Json::object();
    page["outcome"] = outcome.words;
    page["failed"] = outcome.failed;
    page["complete"] = report_.complete;
    page["gaps"] = gaps();
    page["run"] = run_facts();
    page["mended"] = written(report_.fixed);
    page["backends"] = Json::array();
    for (const BackendReport& backend : report_.backends) page["backends"].push_back(backend_json(backend));
    Json& severities = page["severities"] = Json::object();
    for (size_t i = 0; i < severity_names.size(); ++i) {
      severities[std::string(severity_names.at(i))] = describe(static_cast<Severity>(i));
    }
    page["findings"] = Json::array();
    for (const Finding* finding : by_urgency(report_)) {
      Json json = finding_json(*finding);
      if (fits(json, room / 2)) page["findings"].push_back(std::move(json));
    }
    for (size_t i = 0; i < report_.backends.size(); ++i) add_cells(page["backends"][i]["cells"], report_.backends[i]);
    for (const State state : {State::wrong, State::partial, State::refused, State::untested, State::verified}) {
      for (size_t i = 0; i < report_.backends.size(); ++i)
        add_details(page["backends"][i]["cells"], report_.backends[i], state);
    }
    page["abridged"] = is_abridged_;
    return page;
  }

  // So that no text can close the script element that holds it.
  static std::string as_script(const Json& json) {
    std::string script;
    for (const char letter : dump_line(json)) {
      if (letter == '<') {
        script += "\\u003c";
      } else {
        script += letter;
      }
    }
    return script;
  }

 private:
  // What keeps a complete run from being a proof.
  Json gaps() const {
    constexpr size_t most_gaps = 20;
    std::vector<std::string> sentences = list_unjudged(report_);
    sentences.resize(std::min(sentences.size(), most_gaps));
    if (const int64_t bad = count_bad_cases(report_); bad > 0)
      sentences.push_back(counted(bad, "case") + " could not be read");
    return written(sentences);
  }

  // Without what the page's own files and the heading take.
  static constexpr size_t room = largest_page - 500'000;

  bool fits(const Json& json, size_t limit = room) {
    const size_t size = as_script(json).size();
    const bool has_room = used_ + size <= limit;
    used_ += has_room ? size : 0;
    is_abridged_ = is_abridged_ || !has_room;
    return has_room;
  }

  Json run_facts() const {
    std::map<std::string, std::string> facts{{"command", readable(command_line(report_))},
                                             {"seed", std::to_string(report_.seed)},
                                             {"version", report_.assay_version}};
    if (report_.shards > 1) facts["shard"] = std::to_string(report_.shard) + "/" + std::to_string(report_.shards);
    return written(facts);
  }

  Json backend_json(const BackendReport& backend) const {
    Json json = Json::object();
    json["label"] = backend.label;
    json["description"] = written(backend.description);
    json["summary"] = written(backend.summary);
    json["suites"] = written(backend.by_suite);
    json["known"] = known_cases(report_, backend);
    json["cells"] = Json::object();
    return json;
  }

  Json finding_json(const Finding& finding) const {
    Json json = Json::object();
    json["id"] = finding.id;
    json["backend"] = finding.backend;
    json["ops"] = written(finding.ops);
    json["badge"] = badge(finding);
    json["known"] = finding.known;
    json["severity"] = name_of(finding.severity);
    json["postponed"] = is_postponed(finding);
    json["members"] = written(member_lines(finding));
    json["repro"] = finding.repro;
    json["headline"] = headline(report_, finding);
    json["cases"] = finding.cases;
    json["first_case"] = finding.first_case;
    Json& facts = json["facts"] = Json::object();
    for (const Fact& fact : facts_of(report_, finding, folder_)) facts[fact.name] = fact.text;
    json["graph"] = written(finding.diagram.nodes);
    json["differences"] = written(finding.differences);
    return json;
  }

  void add_cells(Json& cells, const BackendReport& backend) {
    for (const auto& [op, support] : backend.support) {
      const Assessment assessment = assess(report_, op, support);
      Json json = Json::object();
      json["state"] = assessment.label();
      json["words"] = assessment.sentence();
      json["counts"] = counts_json(support.counts, false);
      json["expanded"] = support.expanded;
      json["arithmetic"] = arithmetic_words(support);
      json["budget"] = support.budget_used;
      if (fits(json)) cells[op] = std::move(json);
    }
  }

  void add_details(Json& cells, const BackendReport& backend, State state) {
    for (const auto& [op, support] : backend.support) {
      const Assessment assessment = assess(report_, op, support);
      if (assessment.state != state || !cells.contains(op)) continue;
      Json json = details_json(support, assessment);
      if (report_.coverage.contains(op)) json["pairs"] = report_.coverage.at(op).pair_count();
      if (fits(json)) cells[op]["details"] = std::move(json);
    }
  }

  static Json details_json(const Support& support, const Assessment& assessment) {
    Json json = Json::object();
    json["implementations"] = written(support.implementations);
    Json& features = json["features"] = Json::array();
    for (const auto& [feature, state] : assessment.features) {
      const Counts counts = counts_of(support, feature);
      features.push_back(Json::array(
          {feature_text(feature), assessment.label(state), counts.proved(), counts.claimed(), counts.total()}));
    }
    Json& caveats = json["caveats"] = Json::array();
    for (const Caveat& caveat : assessment.caveats) {
      Json entry = Json::object();
      entry["where"] = caveat.where(support);
      entry["cases"] = caveat.limitation->cases;
      entry[caveat.is_refusal() ? "reason" : "finding"] =
          caveat.is_refusal() ? caveat.limitation->reason : caveat.limitation->finding;
      caveats.push_back(std::move(entry));
    }
    return json;
  }

  const Report& report_;
  std::string_view folder_;
  size_t used_ = 0;
  bool is_abridged_ = false;
};

}  // namespace

// In page.html, {{NAME}} stands for that file, and {{data}} for the report.
std::string to_html(const Report& report, std::string_view folder) {
  std::string page;
  std::string_view rest = embedded_page_file("page.html");
  for (size_t start = rest.find("{{"); start != std::string_view::npos; start = rest.find("{{")) {
    const size_t end = rest.find("}}", start);
    const std::string_view name = rest.substr(start + 2, end - start - 2);
    page += rest.substr(0, start);
    page +=
        name == "data" ? PageData::as_script(PageData(report, folder).make()) : std::string(embedded_page_file(name));
    rest.remove_prefix(end + 2);
  }
  return page.append(rest);
}

}  // namespace assay::reports
