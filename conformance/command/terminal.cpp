#include "conformance/command/terminal.h"

#include <algorithm>
#include <cstdio>

#include "engine/base/text.h"
#include "reports/wording.h"

namespace assay {
namespace {

// CI servers obey lines of a job's output: GitHub those that start with "::" or hold "##[", Azure "##vso[", and
// TeamCity
// "##teamcity[". A space breaks each of them.
std::string without_ci_commands(std::string lines) {
  for (size_t at = lines.find("::"); at != std::string::npos; at = lines.find("::", at + 1)) {
    const size_t before = at == 0 ? std::string::npos : lines.find_last_not_of(" \t", at - 1);
    if (before == std::string::npos || lines[before] == '\n') lines.insert(at + 1, " ");
  }
  for (size_t at = lines.find("##"); at != std::string::npos; at = lines.find("##", at + 1)) {
    const size_t after = lines.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at + 2);
    if (after != std::string::npos && lines[after] == '[') lines.insert(at + 1, " ");
  }
  return lines;
}

void print_line(std::FILE* stream, std::string_view line) {
  std::fputs((without_ci_commands(reports::readable(line, SIZE_MAX)) + '\n').c_str(), stream);
}

}  // namespace

void say(std::string_view line) { print_line(stdout, line); }

void note(std::string_view line) {
  std::fflush(stdout);
  // What follows a line end is indented, so that a name in the message cannot pass for a line of Assay's.
  std::string indented = "assay: ";
  for (const char letter : line) indented += letter == '\n' ? std::string("\n  ") : std::string(1, letter);
  print_line(stderr, indented);
}

void say_table(std::vector<Row> rows, std::string_view alignment) {
  std::vector<size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = reports::one_line(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += (alignment[std::min(i, alignment.size() - 1)] == 'l' ? row[i] + padding : padding + row[i]) + "  ";
    }
    say(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace assay
