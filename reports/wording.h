#pragma once

#include "reports/report.h"

// The phrases that the terminal and every format share.
namespace assay::reports {

// "1,200"
std::string grouped(int64_t number);
// "1 case", "1,200 cases"
std::string counted(int64_t number, std::string_view noun);
// As one word of a shell command.
std::string shell_word(std::string_view word);
// Valid UTF-8, with a mark in the place of each control character but line ends and tabs, and of what XML forbids.
// Longer text is cut at about `longest` bytes.
std::string readable(std::string_view words, size_t longest = 4000);
// The same, with a space in the place of each line end.
std::string one_line(std::string_view words, size_t longest = 4000);

// "onednn 2.6.3"
std::string name_and_version(const BackendReport& backend);
// "native16 in f16, bf16". Empty if all its right cases are `standard`.
std::string arithmetic_words(const Support& support);
// The command that made the report.
std::string command_line(const Report& report);

// "LSTM on mine 0.3: wrong value"
std::string headline(const Report& report, const Finding& finding);
// The backend's part of the detail of an error.
std::string_view error_message_of(const Finding& finding);
// "FAIL", "CRASH", "TIMEOUT" or "KNOWN"
std::string badge(const Finding& finding);
// `folder` holds the report, as seen from where the command is to be run.
std::string replay_command(const Report& report, const Finding& finding, std::string_view folder);

// What is known of a finding, such as {"passes if", "direction=forward"}. None is empty.
struct Fact {
  std::string name;
  std::string text;
};
std::vector<Fact> facts_of(const Report& report, const Finding& finding, std::string_view folder);
// Its name and its text in two columns.
std::string fact_line(const Fact& fact, std::string_view indent = "");
// The badge, the headline and the facts as aligned lines. A known failure's first fact is why it is known.
std::string describe(const Report& report, const Finding& finding, std::string_view folder,
                     size_t most_facts = SIZE_MAX);

// One line for each of its members: "Gemm: a model that breaks gemm.inner_extents", or the model of a bug's form.
std::vector<std::string> member_lines(const Finding& finding);

// The new findings and then the known ones, each worst first.
std::vector<const Finding*> by_urgency(const Report& report);

// A trait for people: "Pad.mode=reflect", "NaN values". Where a case has one operator, there is no need to name it.
std::string trait_words(const Trait& trait, bool names_operator);

}  // namespace assay::reports
