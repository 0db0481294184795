#include "reports/junit.h"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "reports/assessment.h"
#include "reports/outcome.h"
#include "reports/unjudged.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

constexpr size_t longest_message = 300;
constexpr size_t longest_text = 32'000;

// The names of JUnit's elements. A test that passes has none.
constexpr const char* failure_tag = "failure";
constexpr const char* error_tag = "error";
constexpr const char* skipped = "skipped";

struct Test {
  std::string group;
  std::string name;
  const char* verdict = nullptr;
  std::string message;
  std::string text;
  const Finding* worst = nullptr;
};

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = readable(value, longest_message).c_str();
}

// Findings that do not fail the run are skipped tests, as pytest writes the failures that it expects.
void blame(Test& test, const Report& report, const Finding& finding, std::string_view folder) {
  if (test.worst == nullptr) test.worst = &finding;
  test.text += describe(report, finding, folder) + "\n\n";
  if (test.verdict == failure_tag || test.verdict == error_tag) return;
  test.verdict = !fails_run(report, finding) ? skipped : finding.status == Status::fail ? failure_tag : error_tag;
  test.message = finding.known
                     ? fmt::format("known failure {}: {}", finding.id, finding.known_reason)
                     : fmt::format("{} ({}, {})", headline(report, finding), name_of(finding.severity), finding.id);
}

std::string counts_words(const Counts& counts) {
  return fmt::format("proved {}, claimed {}, of {}", counts.proved(), counts.claimed(),
                     counted(counts.total(), "case"));
}

std::vector<Test> tests_of(const Report& report, const BackendReport& backend, std::string_view folder) {
  std::vector<Test> tests;
  std::set<std::string> shown;
  for (const auto& [op, support] : backend.support) {
    const Assessment assessment = assess(report, op, support);
    Test& test = tests.emplace_back(Test{"operators", op});
    if (assessment.state == State::refused || assessment.state == State::untested) {
      test.verdict = skipped;
      test.message = fmt::format("{}: {}", assessment.label(), assessment.words);
    }
    std::set<const Finding*> findings;  // By address, which is the report's order.
    for (const Limitation& limitation : support.limitations) findings.insert(report.finding(limitation.finding));
    findings.erase(nullptr);
    for (const Finding* finding : findings) {
      blame(test, report, *finding, folder);
      shown.insert(finding->id);
    }
    test.text += fmt::format("{}: {}\n{}", assessment.label(), counts_words(support.counts), assessment.sentence());
  }
  for (const Finding& finding : report.findings) {
    if (finding.backend != backend.label || shown.contains(finding.id)) continue;
    blame(tests.emplace_back(Test{"findings", finding.id}), report, finding, folder);
  }
  std::ranges::stable_sort(tests, {}, [&](const Test& test) {
    return test.worst != nullptr ? test.worst - report.findings.data() : std::ssize(report.findings);
  });
  // A suite with failures is spoken for by their findings.
  for (const auto& [suite, counts] : backend.by_suite) {
    if (counts.failures() > 0) continue;
    tests.push_back({"suites", suite, counts.proved() > 0 ? nullptr : skipped, "no case passed", counts_words(counts)});
  }
  for (const Fixed& fixed : report.fixed) {
    if (fixed.backend != backend.label) continue;
    tests.push_back({"findings", fixed.id, failure_tag, "this known failure now passes: remove it from " + fixed.file});
  }
  if (passed_nothing(report, backend))
    tests.push_back({"run", "passes a valid case", failure_tag, "it passed no valid case"});
  for (const GivenPath& given : report.paths) {
    if (const auto sentence = why_unjudged(report, given, backend)) {
      tests.push_back({"paths", given.path, error_tag, *sentence});
    }
  }
  if (const int64_t bad = count_bad_cases(report); bad > 0) {
    tests.push_back({"run", "reads every case", error_tag, counted(bad, "case") + " could not be read"});
  }
  if (!report.complete) tests.push_back({"run", "is complete", error_tag, "the run was cut short"});
  return tests;
}

void append_test(pugi::xml_node suite, const std::string& label, const Test& test) {
  pugi::xml_node node = suite.append_child("testcase");
  // Jenkins takes what precedes the last dot for a package.
  set(node, "classname", fmt::format("{}.{}", readable(label, longest_message / 2), test.group));
  set(node, "name", test.name);
  set(node, "time", "0");
  const bool has_failed = test.verdict == failure_tag || test.verdict == error_tag;
  pugi::xml_node verdict = test.verdict == nullptr ? pugi::xml_node() : node.append_child(test.verdict);
  set(verdict, "message", test.message);
  // GitLab shows a failure's text, and not its message.
  const std::string text = readable(test.text.empty() ? test.message : test.text, longest_text);
  (has_failed ? verdict : node.append_child("system-out")).text() = text.c_str();
}

void set_totals(pugi::xml_node node, const std::vector<Test>& tests) {
  node.append_attribute("tests") = tests.size();
  node.append_attribute("failures") = std::ranges::count(tests, failure_tag, &Test::verdict);
  node.append_attribute("errors") = std::ranges::count(tests, error_tag, &Test::verdict);
}

void append_properties(pugi::xml_node suite, const Report& report, const BackendReport& backend) {
  std::map<std::string, std::string> values = backend.description;
  values.insert({{"assay_version", report.assay_version},
                 {"seed", std::to_string(report.seed)},
                 {"command", command_line(report)}});
  pugi::xml_node properties = suite.append_child("properties");
  for (const auto& [name, value] : values) {
    const pugi::xml_node property = properties.append_child("property");
    set(property, "name", name);
    set(property, "value", value);
  }
}

}  // namespace

std::string to_junit(const Report& report, std::string_view folder) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", "assay");

  std::vector<Test> all;
  for (const BackendReport& backend : report.backends) {
    const std::vector<Test> tests = tests_of(report, backend, folder);
    pugi::xml_node suite = root.append_child("testsuite");
    set(suite, "name", backend.label);
    set_totals(suite, tests);
    suite.append_attribute("skipped") = std::ranges::count(tests, skipped, &Test::verdict);
    append_properties(suite, report, backend);
    for (const Test& test : tests) append_test(suite, backend.label, test);
    all.insert(all.end(), tests.begin(), tests.end());
  }
  set_totals(root, all);

  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

}  // namespace assay::reports
