#pragma once

#include "reports/report.h"

// What the counts of a Support amount to.
namespace assay::reports {

enum class State { verified, partial, wrong, refused, untested };
inline constexpr std::array all_states{State::verified, State::partial, State::wrong, State::refused, State::untested};
std::string_view name_of(State state);

// Where a limitation lies. If every failing LSTM case has direction=reverse, and that is unlikely to be chance, the
// feature is `direction` and its one value is "reverse".
struct Caveat {
  const Limitation* limitation = nullptr;
  std::optional<Trait> feature;  // Without a value. None if no one feature explains the cases.
  std::vector<std::string> values;
  bool is_total = false;  // No case with such a value was right.
  bool known = false;

  bool is_refusal() const { return !limitation->why.empty(); }
  // As feature_words() puts it. Empty if it has no feature.
  std::string where(const Support& support) const;
};

struct Assessment {
  State state = State::untested;
  bool known = false;  // It is wrong, but only by known failures.
  std::string words;   // "except direction=reverse (wrong); f64 (refused)". Empty if it is verified.
  std::vector<Caveat> caveats;
  std::map<Trait, State> features;

  // The name of its state, or of a feature's; but "known" for what is wrong by known failures alone.
  std::string_view label(State of) const { return known && of == State::wrong ? "known" : name_of(of); }
  std::string_view label() const { return label(state); }
  // The words for a place beside the label, where "wrong, except ..." would say the opposite.
  std::string sentence() const {
    return words.starts_with("except ") && state != State::refused ? "works " + words : words;
  }
};

// The result points into `support`.
Assessment assess(const Report& report, const std::string& op, const Support& support);

// All zero for a feature that no case had.
Counts counts_of(const Support& support, const Trait& feature);

// Values of one feature, in short: "f64, integers", "B given" or "mode=reflect|wrap".
std::string feature_words(const Support& support, const Trait& feature, const std::set<std::string>& values);

}  // namespace assay::reports
