#include "conformance/plan/case_plan.h"

namespace assay {

CasePlan::CasePlan(std::vector<Series> series, Shard shard, bool is_timed) : series_(std::move(series)), shard_(shard) {
  int64_t total = 0;
  bool ends = true;
  for (Series& entry : series_) {
    total += entry.count;
    if (!is_timed || !entry.is_endless) continue;
    entry.count = INT64_MAX;
    ends = false;
  }
  if (ends) size_ = (total + shard.of - shard.number) / shard.of;
}

std::optional<Ticket> CasePlan::next() {
  std::optional<Ticket> ticket = next_of_any_shard();
  while (ticket && position_++ % shard_.of != shard_.number - 1) ticket = next_of_any_shard();
  return ticket;
}

std::optional<Ticket> CasePlan::next_of_any_shard() {
  if (turn_ == 0 || turn_ == series_.size()) {
    std::erase_if(series_, [](const Series& series) { return series.count == 0; });
    turn_ = 0;
  }
  if (series_.empty()) return std::nullopt;
  Series& series = series_[turn_++];
  --series.count;
  return series.next();
}

}  // namespace assay
