#include "conformance/command/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "conformance/command/terminal.h"
#include "engine/base/text.h"

namespace assay {
namespace {

constexpr size_t bar_width = 24;
constexpr double terminal_interval = 0.1;
constexpr double log_interval = 60;

}  // namespace

Progress::Progress(std::optional<int64_t> total_cases, std::optional<double> total_seconds, const char* unit)
    : total_cases_(total_cases),
      total_seconds_(total_seconds),
      unit_(unit),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      next_shown_(is_terminal_ ? 0 : log_interval) {}

Progress::~Progress() {
  if (is_terminal_) std::fputs("\r\x1b[K", stderr);
}

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::show(int64_t cases, const std::string& remark) {
  cases_ = cases;
  const double now = seconds();
  if (now < next_shown_) return;
  next_shown_ = now + (is_terminal_ ? terminal_interval : log_interval);

  const std::string state =
      text("{}{} {}, {}{:.0f} s", cases_, total_cases_ && cases_ <= *total_cases_ ? text("/{}", *total_cases_) : "",
           unit_, remark.empty() ? "" : remark + ", ", now);
  if (!is_terminal_) {
    note(state);
    return;
  }
  const double by_cases = total_cases_ ? static_cast<double>(cases_) / static_cast<double>(*total_cases_) : 0;
  const double share = std::min(1.0, std::max(by_cases, total_seconds_ ? now / *total_seconds_ : 0));
  const auto filled = static_cast<size_t>(share * bar_width);
  std::fputs(text("\r[{}{}] {}\x1b[K", std::string(filled, '#'), std::string(bar_width - filled, '.'), state).c_str(),
             stderr);
}

}  // namespace assay
