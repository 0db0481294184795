#include "backends/opencl/device/oclgrind_log.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "backends/opencl/device/program.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay::opencl {
namespace {

using FaultKind = MemoryFault::Kind;
using Lines = std::vector<std::string_view>;

struct Sign {
  std::string_view words;
  FaultKind kind;
};

// Causes before their effects: what is read out of bounds or in a race also counts as uninitialised.
constexpr std::array signs{
    Sign{"Invalid write to read-only", FaultKind::input_changed},
    Sign{"Invalid ", FaultKind::overrun},
    Sign{"exceeds static array size", FaultKind::overrun},
    Sign{"Unaligned address", FaultKind::overrun},
    Sign{"Work-group divergence", FaultKind::race},
    Sign{"data race", FaultKind::race},
    Sign{"without waiting for events", FaultKind::race},
    Sign{"ninitialized", FaultKind::uninitialised},
};

std::string_view trimmed(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return line;
}

std::string_view after(std::string_view line, std::string_view mark) {
  const size_t at = line.find(mark);
  return at == std::string::npos ? std::string_view() : line.substr(at + mark.size());
}

// A report is a headline and the indented lines under it.
std::vector<Lines> split_reports(std::string_view log) {
  std::vector<Lines> reports;
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    if (trimmed(line).empty()) continue;
    if (reports.empty() || (line[0] != '\t' && line[0] != ' ')) reports.emplace_back();
    reports.back().push_back(trimmed(line));
  }
  return reports;
}

// The high 16 bits of an address number the buffer, and mean nothing to a user.
std::string with_offset(std::string_view headline) {
  constexpr std::string_view mark = " address 0x";
  const std::string_view digits = after(headline, mark);
  uint64_t address = 0;
  if (std::from_chars(digits.begin(), digits.end(), address, 16).ec != std::errc{}) return std::string(headline);
  const size_t end = headline.find(mark);
  if (headline.substr(0, end).ends_with("private memory")) return std::string(headline.substr(0, end));
  return text("{}, byte offset {}", headline.substr(0, end), static_cast<int64_t>(address << 16) >> 16);
}

// For "At line 7 (column 3) of a.cl:". Oclgrind's own quotation ignores #line, and so is of another line.
std::string located(std::string_view line, std::string_view source) {
  int number = 0;
  const std::string_view digits = after(line, "At line ");
  std::from_chars(digits.begin(), digits.end(), number);
  std::string_view file = after(line, ") of ");
  if (file.ends_with(':')) file.remove_suffix(1);
  std::string_view rest = after(source, line_mark(file));
  for (int skipped = 1; skipped < number; ++skipped) take_line(rest);
  return text("{}:{}: {}", file, number, trimmed(take_line(rest)));
}

std::string describe(const Lines& report, std::string_view source) {
  std::string message = with_offset(report[0]);
  std::string_view item;
  for (const std::string_view line : report) {
    if (line.starts_with("Kernel:")) message += text(", in {}", trimmed(after(line, ":")));
    if (const std::string_view ids = after(line, "Global("); !ids.empty()) item = ids.substr(0, ids.find(')'));
    if (!line.starts_with("At line ")) continue;
    message += "\n" + located(line, source);
    if (!item.empty()) message += text("    (work-item {})", item);
  }
  return message;
}

}  // namespace

void throw_oclgrind_report(std::string_view log, std::string_view source) {
  const std::vector<Lines> reports = split_reports(log);
  for (const Sign& sign : signs) {
    for (const Lines& report : reports) {
      if (report[0].find(sign.words) != std::string::npos) throw MemoryFault(sign.kind, describe(report, source));
    }
  }
  throw DeviceError(text("Oclgrind cannot simulate the kernel: {}", log.substr(0, 600)));
}

}  // namespace assay::opencl
