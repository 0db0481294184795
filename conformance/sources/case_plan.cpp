#include "conformance/sources/case_plan.h"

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

std::optional<PendingCase> CasePlan::next() {
  std::optional<PendingCase> pending = next_of_any_shard();
  while (pending && !is_in_sequel_ && position_++ % shard_.of != shard_.number - 1) pending = next_of_any_shard();
  return pending;
}

void CasePlan::follow_with(std::unique_ptr<Sequel> sequel, Sequel::Probe probe) {
  sequel_ = std::move(sequel);
  probe_ = std::move(probe);
}

void CasePlan::see(const std::vector<reports::Result>& results) {
  if (sequel_) sequel_->see(results);
}

bool CasePlan::extend() {
  if (!sequel_) return false;
  series_ = sequel_->next_round(probe_);
  turn_ = 0;
  is_in_sequel_ = true;
  if (series_.empty()) sequel_.reset();
  return !series_.empty();
}

std::optional<PendingCase> CasePlan::next_of_any_shard() {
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
