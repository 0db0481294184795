#include "conformance/generate/suites/covering_table.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "conformance/case/features.h"

namespace assay {
namespace {

// Generators are programs, and only running one tells which pairs it can make. So each row is the best of some
// candidates that were drawn without values, and an element type is given up after so many that brought nothing.
constexpr int first_candidates = 12;
constexpr int candidates_per_row = 3;
constexpr int patience_with_common_type = 200;
constexpr int patience_with_other_types = 32;

using Pair = std::pair<size_t, size_t>;  // Of the numbers of features.

class Table {
 public:
  Table(uint64_t seed, const Generator& generator) : generator_(generator), random_(mix(seed, generator.op)) {
    for (const DType dtype : generator.dtypes.members()) types_.push_back({dtype, number_of(type_trait(dtype))});
  }

  std::optional<LayerChoice> row(size_t index) {
    const std::lock_guard lock(mutex_);
    while (index >= rows_.size() && !has_ended_) add_row();
    return index < rows_.size() ? std::optional(rows_[index]) : std::nullopt;
  }

 private:
  struct Type {
    DType dtype;
    size_t feature;
    int fruitless = 0;
    size_t partners = 0;  // The features that some candidate has had with it.
  };
  struct Candidate {
    LayerChoice choice;
    std::vector<Pair> wanted;  // Those of its pairs that no row has.
  };

  size_t number_of(const Trait& feature) { return numbers_.emplace(feature, numbers_.size()).first->second; }

  void add_row() {
    for (int drawn = 0; drawn < (rows_.empty() ? first_candidates : candidates_per_row) || candidates_.empty();
         ++drawn) {
      Type* type = next_type();
      if (type == nullptr) break;
      add_candidate(*type);
    }
    has_ended_ = candidates_.empty();
    if (has_ended_) return;
    // Of equals the cheapest.
    const auto worth = [](const Candidate& c) { return std::pair(c.wanted.size(), c.choice.size != SizeClass::large); };
    Candidate best = std::ranges::max(candidates_, {}, worth);
    rows_.push_back(best.choice);
    covered_.insert(best.wanted.begin(), best.wanted.end());
    for (Candidate& candidate : candidates_) {
      std::erase_if(candidate.wanted, [&](const Pair& pair) { return std::ranges::binary_search(best.wanted, pair); });
    }
    std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.wanted.empty(); });
  }

  // The common type, which is the first, has every other turn. Null when all are given up.
  Type* next_type() {
    const bool is_common_open = types_[0].fruitless < patience_with_common_type;
    if (is_common_open && random_.between(0, 1) == 0) return types_.data();
    for (size_t tried = 1; tried < types_.size(); ++tried) {
      Type& type = types_[1 + turn_++ % (types_.size() - 1)];
      if (type.fruitless < patience_with_other_types && type.partners < numbers_.size() - types_.size()) return &type;
    }
    return is_common_open ? types_.data() : nullptr;
  }

  Features features_of_layer(const LayerChoice& choice) const {
    Draft draft(std::nullopt);
    const std::string variant = draw_single_layer(draft, generator_, choice);
    return features_of({.suite = "layer", .op = std::string(generator_.op), .variant = variant}, &draft.graph);
  }

  void add_candidate(Type& type) {
    const bool is_common = &type == types_.data();
    constexpr std::array sizes{SizeClass::tiny,   SizeClass::tiny,  SizeClass::vector,
                               SizeClass::vector, SizeClass::large, SizeClass::empty};
    const bool is_huge = is_common && !std::exchange(has_huge_, true);
    Candidate candidate{{random_.bits(), type.dtype,
                         is_huge ? SizeClass::huge : sizes.at(random_.between(0, sizes.size() - 1)),
                         random_.between(0, 1) == 0 ? Draw::Odds::even : Draw::Odds::given}};
    std::vector<size_t> features;
    for (const Trait& feature : is_huge ? Features() : features_of_layer(candidate.choice)) {
      if (feature != huge_size()) features.push_back(number_of(feature));
    }
    bool is_fruitful = false;
    const auto want = [&](size_t a, size_t b) {
      const Pair pair = std::minmax(a, b);
      if (covered_.contains(pair)) return;
      candidate.wanted.push_back(pair);
      if (!seen_.insert(pair).second) return;
      is_fruitful = true;
      if (a == type.feature && a != b) ++type.partners;
    };
    if (is_huge) want(type.feature, type.feature);
    for (size_t i = 0; i < features.size(); ++i) {
      want(type.feature, features[i]);
      for (size_t j = 0; is_common && j < i; ++j) want(features[i], features[j]);
    }
    type.fruitless = is_fruitful ? 0 : type.fruitless + 1;
    std::ranges::sort(candidate.wanted);
    if (!candidate.wanted.empty()) candidates_.push_back(std::move(candidate));
  }

  const Generator& generator_;
  Random random_;
  std::mutex mutex_;
  std::map<Trait, size_t> numbers_;
  std::vector<Type> types_;
  size_t turn_ = 0;
  std::set<Pair> seen_;
  std::set<Pair> covered_;
  std::vector<Candidate> candidates_;
  std::vector<LayerChoice> rows_;
  bool has_huge_ = false;
  bool has_ended_ = false;
};

Table& table_for(uint64_t seed, const Generator& generator) {
  static std::mutex mutex;
  static std::map<std::pair<uint64_t, std::string_view>, Table> tables;
  const std::lock_guard lock(mutex);
  return tables.try_emplace({seed, generator.op}, seed, generator).first->second;
}

}  // namespace

std::optional<LayerChoice> covering_row(uint64_t seed, const Generator& generator, int64_t index) {
  return table_for(seed, generator).row(index);
}

}  // namespace assay
