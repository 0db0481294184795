#include "conformance/sources/further_cases.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "conformance/sources/operator_order.h"
#include "conformance/sources/pattern_series.h"

namespace assay {
namespace {

using reports::Result;
using reports::Status;

constexpr int most_rounds = 200;
// For one operator: how many indices are looked at, and how many of them are sent.
constexpr int64_t most_looked_at = 60'000;
constexpr int64_t most_sent = 25 * least_right_cases;

// What one backend made of one operator's layer cases.
class Experience {
 public:
  void add(const Result& result) {
    if (is_enough()) return;
    const Status status = result.verdict.status;
    if (reports::is_proved(status)) right_.push_back(result.features);
    if (reports::is_failure(status)) wrong_.push_back(result.features);
    if (status == Status::unsupported) refused_.push_back(result.features);
    if (is_enough()) wrong_ = refused_ = {};
  }

  bool is_enough() const { return std::ssize(right_) >= least_right_cases; }
  // For the next round. Few at first, while little is known of what it refuses.
  int64_t missing() const {
    const int64_t count = std::ssize(aimed_at());
    return count == 0 ? 0 : std::min(least_right_cases - count, std::max<int64_t>(count, 6));
  }

  // A few features that between them explain the other cases, and that no case of those aimed at has had.
  std::set<Trait> features_to_avoid() const {
    std::set<Trait> harmless;
    for (const Features& features : aimed_at()) harmless.insert(features.begin(), features.end());
    std::vector<Features> unexplained = refused_;
    if (!right_.empty()) unexplained.insert(unexplained.end(), wrong_.begin(), wrong_.end());
    std::set<Trait> avoided;
    while (true) {
      std::map<Trait, int64_t> explains;
      for (const Features& features : unexplained) {
        for (const Trait& feature : features) explains[feature] += harmless.contains(feature) ? 0 : 1;
      }
      const auto best = std::ranges::max_element(explains, {}, [](const auto& entry) { return entry.second; });
      if (best == explains.end() || best->second < 2) return avoided;
      avoided.insert(best->first);
      std::erase_if(unexplained,
                    [&](const Features& features) { return std::ranges::count(features, best->first) > 0; });
    }
  }

 private:
  // Where nothing is right, the wrong cases are all that can be judged.
  const std::vector<Features>& aimed_at() const { return right_.empty() ? wrong_ : right_; }

  std::vector<Features> right_;
  std::vector<Features> wrong_;
  std::vector<Features> refused_;
};

// One operator's layer cases.
class OperatorCases {
 public:
  OperatorCases(const Generator& generator, const Selection& selection, const std::vector<bool>& is_wanted)
      : key_{selection.seed, Suite::layer, &generator, -1}, dtypes_(selection.dtypes) {
    for (size_t i = 0; i < is_wanted.size(); ++i) {
      if (is_wanted[i]) by_backend_.try_emplace(i);
    }
  }

  void see(const std::vector<Result>& results) {
    seen_.insert(results[0].case_id);
    for (auto& [backend, experience] : by_backend_) experience.add(results[backend]);
  }

  // Those that other shards have had are run once more, as far as they can make a difference.
  void catch_up(const Sequel::Probe& probe) {
    for (int64_t planned = 0; planned < key_.generator->default_cases && !is_enough(); ++planned) {
      const PendingCase pending = step();
      if (!seen_.contains(pending.id)) see(probe(pending));
    }
  }

  std::vector<PendingCase> choose() {
    struct Wish {
      int64_t missing;
      std::set<Trait> avoided;
    };
    std::vector<Wish> wishes;
    for (const auto& [backend, experience] : by_backend_) {
      if (experience.missing() > 0) wishes.push_back({experience.missing(), experience.features_to_avoid()});
    }
    std::vector<PendingCase> chosen;
    while (!wishes.empty() && key_.index < most_looked_at && sent_ < most_sent) {
      PendingCase pending = step();
      const Features features = foresee_features(key_);
      for (Wish& wish : wishes) {
        if (std::ranges::any_of(features, [&](const Trait& feature) { return wish.avoided.contains(feature); }))
          continue;
        --wish.missing;
        pending.is_further = true;
      }
      std::erase_if(wishes, [](const Wish& wish) { return wish.missing == 0; });
      if (!pending.is_further) continue;
      chosen.push_back(std::move(pending));
      ++sent_;
    }
    return chosen;
  }

 private:
  bool is_enough() const {
    return std::ranges::all_of(by_backend_, [](const auto& entry) { return entry.second.is_enough(); });
  }

  // To the next case of a selected type.
  PendingCase step() {
    do {
      ++key_.index;
    } while (!dtypes_.empty() && std::ranges::count(dtypes_, key_.dtype()) == 0);
    return {key_.id(), [key = key_] { return generate_case(key); }};
  }

  CaseKey key_;
  std::vector<DType> dtypes_;
  std::map<size_t, Experience> by_backend_;
  std::set<std::string> seen_;
  int64_t sent_ = 0;
};

class FurtherCases final : public Sequel {
 public:
  FurtherCases(const Selection& selection, Shard shard, const std::vector<bool>& is_wanted)
      : patterns_(further_pattern_series(selection, shard)) {
    if (!selection.suites.empty() && std::ranges::count(selection.suites, Suite::layer) == 0) return;
    int64_t position = 0;
    for (const Generator* generator : commonest_first()) {
      const auto is_named = [&](const std::string& op) { return equal_ignoring_case(op, generator->op); };
      const auto is_taken = [&](DType dtype) { return generator->dtypes.contains(dtype); };
      if (!selection.ops.empty() && std::ranges::none_of(selection.ops, is_named)) continue;
      if (!selection.dtypes.empty() && std::ranges::none_of(selection.dtypes, is_taken)) continue;
      if (position++ % shard.of == shard.number - 1)
        by_op_.try_emplace(generator->op, *generator, selection, is_wanted);
    }
  }

  void see(const std::vector<Result>& results) override {
    const auto found = by_op_.find(results[0].op);
    if (found != by_op_.end() && results[0].suite == suite_names[static_cast<size_t>(Suite::layer)])
      found->second.see(results);
  }

  std::vector<Series> next_round(const Probe& probe) override {
    std::vector<Series> round = std::exchange(patterns_, {});
    if (++rounds_ > most_rounds) return round;
    for (auto& [op, cases] : by_op_) {
      if (rounds_ == 1) cases.catch_up(probe);
      if (std::vector<PendingCase> chosen = cases.choose(); !chosen.empty())
        round.push_back(series_of(std::move(chosen)));
    }
    return round;
  }

 private:
  std::vector<Series> patterns_;
  std::map<std::string_view, OperatorCases> by_op_;
  int rounds_ = 0;
};

}  // namespace

std::unique_ptr<Sequel> further_cases(const Selection& selection, Shard shard, const std::vector<bool>& is_wanted) {
  if (selection.cases || std::ranges::count(is_wanted, true) == 0) return nullptr;
  return std::make_unique<FurtherCases>(selection, shard, is_wanted);
}

}  // namespace assay
