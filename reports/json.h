#pragma once

#include <istream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "reports/report.h"

namespace assay::reports {

// A file of a run that cannot be read, or runs that do not go together. The user must mend it.
class BadReport : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One line of results.jsonl, with its line end.
std::string to_json_line(const Result& result);
std::string to_json(const Report& report);

// Fields that they do not know are skipped. BadReport names `file`, the place in it and the cause.
Report parse_report(std::string_view json, std::string_view file);
Result parse_result(std::string_view line, std::string_view file);

// The `repro` of each finding in a report.json. None if the text is no such report.
std::vector<std::string> list_repros(std::string_view report_json);

// Reads results.jsonl a line at a time.
class ResultReader {
 public:
  ResultReader(std::istream& stream, std::string file) : stream_(stream), file_(std::move(file)) {}

  // Nothing at the end. A last line that was cut off, as a killed run leaves it, is the end too.
  std::optional<Result> next();

  // The last result's text, without its line end.
  const std::string& line() const { return line_; }
  // Just past the last result and its line end, in bytes.
  int64_t offset() const { return offset_; }
  // "FILE, line N" of the last result.
  std::string place() const;

 private:
  std::istream& stream_;
  std::string file_;
  std::string line_;
  int64_t line_number_ = 0;
  int64_t offset_ = 0;
};

}  // namespace assay::reports
