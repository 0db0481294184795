#include "conformance/command/support_table.h"

#include <algorithm>

#include "conformance/command/terminal.h"
#include "engine/base/text.h"
#include "engine/op/attribute.h"
#include "reports/assessment.h"
#include "reports/wording.h"

namespace assay {
namespace {

using reports::Assessment;
using reports::BackendReport;
using reports::Counts;
using reports::Report;
using reports::State;

constexpr size_t most_detailed_operators = 3;
constexpr size_t line_width = 116;

// One backend's column.
struct Column {
  const BackendReport* backend;
  std::map<std::string, Assessment> assessments;
};

std::string cell(std::string_view state, const Counts& counts) {
  return text("{:<9} {:>11}", state, text("{}/{}/{}", counts.proved(), counts.claimed(), counts.total()));
}

// What is wrong stands out in capitals.
std::string mark(std::string_view label) { return label == name_of(State::wrong) ? "WRONG" : std::string(label); }

void say_wrapped(std::string line, std::string_view indent) {
  while (line.size() > line_width) {
    const size_t space = line.rfind(' ', line_width);
    if (space == std::string::npos || space <= indent.size()) break;
    say(line.substr(0, space));
    line.replace(0, space + 1, indent);
  }
  say(line);
}

Row heading(const std::string& corner, const std::vector<Column>& columns) {
  Row row{corner};
  for (const Column& column : columns) row.push_back(column.backend->label);
  return row;
}

void say_matrix(const std::vector<Column>& columns, const std::set<std::string>& ops) {
  std::vector<Row> rows{heading("proved/claimed/cases", columns)};
  bool has_expanded = false;
  for (const std::string& op : ops) {
    Row& row = rows.emplace_back(Row{op});
    for (const auto& [backend, assessments] : columns) {
      const auto support = backend->support.find(op);
      if (support == backend->support.end()) {
        row.emplace_back(name_of(State::untested));
        continue;
      }
      has_expanded = has_expanded || support->second.expanded;
      const char* star = support->second.expanded ? "*" : "";
      row.push_back(cell(mark(assessments.at(op).label()) + star, support->second.counts));
    }
  }
  say_table(rows);
  if (has_expanded) say("* expanded: the runtime lacks the operator, and was sent standard ones");
}

// Operators of which the same is to be said share a line.
void say_exceptions(const Column& column) {
  std::map<State, int64_t> counts;
  for (const auto& entry : column.assessments) ++counts[entry.second.state];
  Strings tally;
  for (const auto& [state, count] : counts) tally.push_back(text("{} {}", count, name_of(state)));
  say(text("\n{}: {}", name_and_version(*column.backend), join(tally)));

  for (const State state : {State::wrong, State::partial, State::refused, State::untested}) {
    std::vector<std::pair<std::string, Strings>> lines;
    for (const auto& [op, assessment] : column.assessments) {
      if (assessment.state != state) continue;
      const std::string words = (state == State::refused ? "refused: " : "") + assessment.words;
      const auto same = std::ranges::find(lines, words, [](const auto& line) { return line.first; });
      (same == lines.end() ? lines.emplace_back(words, Strings()) : *same).second.push_back(op);
    }
    for (const auto& [words, ops] : lines) say_wrapped(text("  {}: {}", join(ops), words), "      ");
  }
}

void say_features(const std::vector<Column>& columns, const std::string& op) {
  std::set<reports::Trait> features;
  for (const Column& column : columns) {
    if (!column.assessments.contains(op)) return;
    for (const auto& entry : column.assessments.at(op).features) features.insert(entry.first);
  }
  std::vector<Row> rows{heading(op, columns)};
  Strings untested;
  for (const reports::Trait& feature : features) {
    Row row{"  " + feature_text(feature)};
    int64_t cases = 0;
    for (const auto& [backend, assessments] : columns) {
      const Assessment& assessment = assessments.at(op);
      const State state = assessment.features.contains(feature) ? assessment.features.at(feature) : State::untested;
      const Counts counts = counts_of(backend->support.at(op), feature);
      row.push_back(cell(mark(assessment.label(state)), counts));
      cases += counts.total();
    }
    if (cases > 0) {
      rows.push_back(std::move(row));
    } else {
      untested.push_back(feature_text(feature));
    }
  }
  say();
  say_table(rows);
  if (!untested.empty()) say_wrapped("  untested: " + join(untested), "      ");
  for (const auto& [backend, assessments] : columns) {
    for (const reports::Caveat& caveat : assessments.at(op).caveats) {
      if (!caveat.is_refusal()) continue;
      const std::string where = caveat.where(backend->support.at(op));
      say_wrapped(text("  {} refused {}{}{}: {}", backend->label, reports::counted(caveat.limitation->cases, "case"),
                       where.empty() ? "" : " with ", where, caveat.limitation->reason),
                  "      ");
    }
  }
}

}  // namespace

void say_support(const Report& report) {
  std::vector<Column> columns;
  std::set<std::string> ops;
  for (const BackendReport& backend : report.backends) {
    Column& column = columns.emplace_back(Column{&backend});
    for (const auto& [op, support] : backend.support) {
      column.assessments[op] = assess(report, op, support);
      ops.insert(op);
    }
  }
  if (ops.empty()) return say("No case was a valid one of a single operator, so none shows support.");
  say_matrix(columns, ops);
  if (ops.size() <= most_detailed_operators) {
    for (const std::string& op : ops) say_features(columns, op);
  }
  for (const Column& column : columns) say_exceptions(column);
}

}  // namespace assay
