#include "conformance/command/terminal.h"

#include <algorithm>
#include <cstdio>

#include "engine/base/text.h"

namespace assay {
namespace {

void print_line(std::FILE* stream, std::string line) {
  std::ranges::replace_if(
      line, [](unsigned char letter) { return std::iscntrl(letter) != 0 && letter != '\n' && letter != '\t'; }, '?');
  line += '\n';
  std::fputs(line.c_str(), stream);
}

}  // namespace

void say(std::string_view line) { print_line(stdout, std::string(line)); }

void note(std::string_view line) {
  std::fflush(stdout);
  print_line(stderr, text("assay: {}", line));
}

void say_table(const std::vector<Row>& rows, std::string_view alignment) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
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
