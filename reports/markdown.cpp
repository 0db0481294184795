#include "reports/markdown.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/assessment.h"
#include "reports/outcome.h"
#include "reports/unjudged.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t longest_cell = 300;

// Longer than any run of backticks in the text.
std::string fence_for(std::string_view words, size_t least) {
  std::string fence(least, '`');
  while (words.find(fence) != std::string::npos) fence += '`';
  return fence;
}

bool is_plain(std::string_view words) {
  const auto is_alphanumeric = [&](size_t at) {
    return at < words.size() && std::isalnum(static_cast<unsigned char>(words[at])) != 0;
  };
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_inert = std::string_view(" (),-./;=+%'|:").find(words[i]) != std::string::npos && i > 0;
    if (!is_alphanumeric(i) && !is_inert && !(words[i] == '_' && is_alphanumeric(i - 1) && is_alphanumeric(i + 1)))
      return false;
  }
  return words.find("://") == std::string::npos && words.find("www.") == std::string::npos;
}

// For a table's cell. What might be taken for markup, a link or a mention goes in a code span.
std::string cell(std::string_view words) {
  const std::string shown = readable(words, longest_cell);
  std::string escaped;
  for (const char letter : shown) escaped += letter == '|' ? "\\|" : std::string(1, letter == '\n' ? ' ' : letter);
  if (is_plain(shown)) return escaped;
  const std::string fence = fence_for(shown, 1);
  return fmt::format("{0} {1} {0}", fence, escaped);
}

std::string block(std::string_view words, std::string_view language = "text") {
  return fmt::format("{0}{2}\n{1}\n{0}\n\n", fence_for(words, 3), words, language);
}

std::string row(const Lines& cells) { return fmt::format("| {} |\n", fmt::join(cells, " | ")); }

// The columns from `first_number` on are aligned to the right.
std::string head(const Lines& cells, size_t first_number = SIZE_MAX) {
  std::string rule = "|";
  for (size_t i = 0; i < cells.size(); ++i) rule += i < first_number ? "---|" : "--:|";
  return row(cells) + rule + "\n";
}

// Sections are added in the order of their importance, and each takes what room is left.
class Comment {
 public:
  void add(const std::string& words) { text_ += words; }

  void add_section(const std::string& opening, const Lines& items, std::string_view closing = "") {
    if (items.empty()) return;
    text_ += opening;
    size_t shown = 0;
    while (shown < items.size() && text_.size() + items[shown].size() < longest_comment - reserve)
      text_ += items[shown++];
    if (shown < items.size()) text_ += fmt::format("\n{} more did not fit here.\n", grouped(std::ssize(items) - shown));
    text_ += fmt::format("\n{}", closing);
  }
  void add_folded(std::string_view title, const std::string& opening, const Lines& items) {
    add_section(fmt::format("<details><summary>{}</summary>\n\n{}", title, opening), items, "</details>\n\n");
  }

  std::string text() const { return text_.substr(0, text_.find_last_not_of('\n') + 1) + "\n"; }

 private:
  // For the openings and closings of the sections that find no room.
  static constexpr size_t reserve = 3000;
  std::string text_;
};

std::string finding_row(const Report& report, const Finding& finding) {
  return row({cell(finding.id), std::string(name_of(finding.severity)), cell(headline(report, finding)),
              cell(finding.known ? finding.known_reason : finding.trigger), grouped(finding.cases)});
}

std::string totals_row(const Report& report, const BackendReport& backend) {
  const Counts& counts = backend.summary;
  const int64_t known = known_cases(report, backend);
  return row({cell(name_and_version(backend)), grouped(counts[Status::pass]), grouped(counts.failures() - known),
              grouped(known), grouped(counts[Status::unsupported]), grouped(counts[Status::convention]),
              grouped(counts[Status::inconclusive])});
}

std::string proof(const Counts& counts) {
  return fmt::format("{}/{}/{}", counts.proved(), counts.claimed(), counts.total());
}

Lines exception_rows(const Report& report) {
  Lines rows;
  for (const State state : {State::wrong, State::partial, State::refused, State::untested}) {
    for (const BackendReport& backend : report.backends) {
      for (const auto& [op, support] : backend.support) {
        const Assessment assessment = assess(report, op, support);
        if (assessment.state != state) continue;
        rows.push_back(row({cell(backend.label), cell(op), std::string(assessment.label()), cell(assessment.sentence()),
                            proof(support.counts)}));
      }
    }
  }
  return rows;
}

std::string states_row(const Report& report, const BackendReport& backend) {
  std::map<State, int64_t> operators;
  for (const auto& [op, support] : backend.support) ++operators[assess(report, op, support).state];
  Lines device;
  for (const char* key : {"device", "isa"}) {
    if (backend.description.contains(key)) device.push_back(backend.description.at(key));
  }
  Lines cells{cell(name_and_version(backend)), cell(fmt::format("{}", fmt::join(device, ", ")))};
  for (const State state : all_states) cells.push_back(grouped(operators[state]));
  return row(cells);
}

std::string matrix_cell(const Report& report, const BackendReport& backend, const std::string& op) {
  const auto support = backend.support.find(op);
  if (support == backend.support.end()) return std::string(name_of(State::untested));
  const Assessment assessment = assess(report, op, support->second);
  const char* emphasis = assessment.state == State::wrong ? "**" : "";
  const std::string grades = arithmetic_words(support->second);
  return fmt::format("{0}{1}{0}{2}{3} {4}{5}{6}", emphasis, assessment.label(),
                     support->second.expanded ? " (expanded)" : "", grades.empty() ? "" : " (" + cell(grades) + ")",
                     proof(support->second.counts), assessment.words.empty() ? "" : ": ", cell(assessment.sentence()));
}

Lines change_rows(const std::vector<SupportChange>& changes) {
  Lines rows;
  for (const SupportChange& change : changes)
    rows.push_back(row({cell(change.backend), cell(change.op), cell(change.words)}));
  return rows;
}

// What the finding is held against.
std::string rule_words(const Finding& finding) {
  const bool is_invalid = !finding.conditions.empty() && finding.conditions[0].has_need(Trait::Kind::broken_rule);
  if (is_invalid) return "The model is invalid, so it should be refused with an error.";
  if (finding.status != Status::fail || failed_with(finding, Failure::claimed_then_failed)) {
    return "The model is valid, so it should run, or else be refused when it is loaded.";
  }
  return "The outputs should be those that the definitions of the operators give, but for rounding.";
}

Lines version_rows(const Report& report, const Finding& finding) {
  Lines rows;
  for (const auto& [key, value] : report.find_backend(finding.backend)->description) {
    // A SPEC may hold a path or a host of the user's.
    if (!value.empty() && key != "spec") rows.push_back(row({cell(key), cell(value)}));
  }
  rows.push_back(row({"found by", "Assay " + cell(report.assay_version)}));
  return rows;
}

}  // namespace

std::string issue_markdown(const Report& report, const Finding& finding, std::string_view script) {
  Report named{.backends = {{finding.backend, report.find_backend(finding.backend)->description}}};
  BackendReport& backend = named.backends.front();
  Finding shown = finding;
  if (backend.description.contains("name")) shown.backend = backend.label = backend.description.at("name");

  Comment comment;
  comment.add(fmt::format("# {}\n\n{}\n\n", cell(headline(named, shown)), rule_words(finding)));
  std::string facts;
  for (const Fact& fact : facts_of(named, shown, "")) {
    if (fact.name != "replay" && fact.name != "members" && fact.name != "because") facts += "\n" + fact_line(fact);
  }
  comment.add(block(std::string_view(facts).substr(1)));
  comment.add("## To reproduce\n\n");
  if (script.starts_with(standalone_script_mark) && script.size() < longest_comment / 2) {
    comment.add("This exits with 1 while the bug is there.\n\n");
    comment.add(block(readable(script.substr(script.find('\n') + 1, script.size() - script.find('\n') - 2), SIZE_MAX),
                      "python"));
  } else {
    comment.add(fmt::format("Run `repro.py` in the attached folder {}. It exits with 1 while the bug is there.\n\n",
                            cell(finding.id)));
  }
  comment.add_section("## Versions\n\n" + head({"Setting", "Value"}), version_rows(report, finding));
  Lines members;
  for (const Finding& member : finding.members) {
    members.push_back(
        row({cell(fmt::format("{}", fmt::join(member.ops, "+"))), cell(member.trigger), cell(member.smallest)}));
  }
  comment.add_section("## Everywhere it was seen\n\n" + head({"Operator", "Trigger", "Model"}), members);
  return comment.text();
}

std::string to_markdown(const Report& report, std::string_view folder) {
  Lines totals;
  Lines fresh;
  Lines known;
  Lines fixed;
  for (const BackendReport& backend : report.backends) totals.push_back(totals_row(report, backend));
  for (const Finding& finding : report.findings) {
    (finding.known ? known : fresh)
        .push_back(finding.known ? finding_row(report, finding) : block(describe(report, finding, folder)));
  }
  for (const Fixed& entry : report.fixed) fixed.push_back(row({cell(entry.id), cell(entry.backend), cell(entry.file)}));

  Comment comment;
  comment.add(fmt::format("## Assay: {}\n\n", outcome_of(report).words));
  comment.add(block(
      readable(fmt::format("{}    # version {}, seed {}", command_line(report), report.assay_version, report.seed))));
  comment.add_section(head({"Backend", "Passed", "Failed", "Known", "Unsupported", "Convention", "Inconclusive"}, 1),
                      totals);
  Lines unjudged;
  for (const std::string& sentence : list_unjudged(report)) unjudged.push_back(block(sentence));
  comment.add_section("### Not proved\n\n", unjudged);
  comment.add_section("### Known failures that now pass\n\n" + head({"Finding", "Backend", "Remove it from"}), fixed);
  comment.add_section("### New findings\n\n", fresh);
  comment.add_folded(counted(std::ssize(known), "known failure"),
                     head({"Finding", "Severity", "What", "Because", "Cases"}, 4), known);
  comment.add_folded("Operators that are not fully verified",
                     head({"Backend", "Operator", "State", "Where", "Proved/claimed/cases"}, 4),
                     exception_rows(report));
  return comment.text();
}

std::string to_markdown(const Diff& diff, const Report& before, const Report& after, std::string_view folder) {
  Lines fresh;
  Lines fixed;
  Lines remarks;
  for (const Finding* finding : diff.new_findings) fresh.push_back(block(describe(after, *finding, folder)));
  for (const Finding* finding : diff.fixed_findings) fixed.push_back(finding_row(before, *finding));
  for (const std::string& remark : diff.remarks) remarks.push_back(row({cell(remark)}));

  Comment comment;
  const std::string changes = head({"Backend", "Operator", "What"});
  comment.add(fmt::format("## Assay, against the baseline: {}\n\n", diff.words()));
  comment.add_section("### Support lost\n\n" + changes, change_rows(diff.lost));
  comment.add_section("### New findings\n\n", fresh);
  comment.add_section("### Mended findings\n\n" + head({"Finding", "Severity", "What", "Trigger", "Cases"}, 4), fixed);
  comment.add_section("### Support gained\n\n" + changes, change_rows(diff.gained));
  comment.add_section(head({"Note"}), remarks);
  return comment.text();
}

std::string support_markdown(const Report& report) {
  std::string page = fmt::format(
      "# Support matrix\n\nAssay {} measured this with seed {}{}:\n\n{}", cell(report.assay_version), report.seed,
      report.complete ? "" : ", in a run that was cut short", block(readable(command_line(report))));
  page += head({"Backend", "Device", "Verified", "Partial", "Wrong", "Refused", "Untested"}, 2);
  Lines labels{"Operator"};
  std::set<std::string> ops;
  for (const BackendReport& backend : report.backends) {
    page += states_row(report, backend);
    labels.push_back(cell(backend.label));
    for (const auto& entry : backend.support) ops.insert(entry.first);
  }
  page +=
      "\nThe three numbers of a cell count the cases that the backend proved right, those that it claimed by "
      "accepting\n"
      "them, and all. `known` is wrong by known failures alone. An expanded operator was sent as standard ones.\n\n" +
      head(labels);
  for (const std::string& op : ops) {
    Lines cells{cell(op)};
    for (const BackendReport& backend : report.backends) cells.push_back(matrix_cell(report, backend, op));
    page += row(cells);
  }
  return page;
}

}  // namespace assay::reports
