#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace assay {

// On standard error: a bar on a terminal, and elsewhere a line a minute, so that a CI log shows signs of life.
class Progress {
 public:
  // With neither, it only counts.
  Progress(std::optional<int64_t> total_cases, std::optional<double> total_seconds, const char* unit = "cases");
  Progress(const Progress&) = delete;
  ~Progress();

  void count_case() { show(cases_ + 1, ""); }
  // `remark` follows the count of cases.
  void show(int64_t cases, const std::string& remark);
  double seconds() const;

 private:
  std::optional<int64_t> total_cases_;
  std::optional<double> total_seconds_;
  const char* unit_;
  bool is_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_shown_;
  int64_t cases_ = 0;
};

}  // namespace assay
