#include "reports/migration.h"

#include <algorithm>
#include <charconv>

namespace assay::reports {
namespace {

using TraitKind = Trait::Kind;

struct Phrase {
  std::string_view words;
  Trait::Kind kind;
};

constexpr std::array whole_phrases{Phrase{"size", TraitKind::size},
                                   Phrase{"elements", TraitKind::elements},
                                   Phrase{"an empty tensor", TraitKind::empty_tensor},
                                   Phrase{"an opset before 21", TraitKind::old_opset},
                                   Phrase{"one tensor read twice", TraitKind::shared_operand},
                                   Phrase{"two data sets", TraitKind::several_data_sets},
                                   Phrase{"runs at different shapes", TraitKind::changing_shapes},
                                   Phrase{"a symbolic dimension", TraitKind::symbolic_dimension},
                                   Phrase{"NaN values", TraitKind::nan_values},
                                   Phrase{"infinity values", TraitKind::infinite_values},
                                   Phrase{"-0 values", TraitKind::negative_zeros},
                                   Phrase{"zero values", TraitKind::zeros},
                                   Phrase{"subnormal values", TraitKind::subnormal_values},
                                   Phrase{"large values", TraitKind::large_values},
                                   Phrase{"negative values", TraitKind::negative_values},
                                   Phrase{"inexact values", TraitKind::inexact_values},
                                   Phrase{"fractional values", TraitKind::fractions},
                                   Phrase{"the case as it is", TraitKind::unshrunk},
                                   Phrase{"an earlier case in the same worker", TraitKind::earlier_case},
                                   Phrase{"chance", TraitKind::not_repeated},
                                   Phrase{"lower precision", TraitKind::lower_precision}};
// A value follows each of these.
constexpr std::array value_prefixes{Phrase{"breaks ", TraitKind::broken_rule}, Phrase{"content ", TraitKind::content}};
// Each of these follows "OP.NAME".
constexpr std::array port_suffixes{
    Phrase{" is a constant", TraitKind::constant}, Phrase{" is an input", TraitKind::run_time_input},
    Phrase{" holds 0", TraitKind::zero_entry},     Phrase{" entry", TraitKind::entry},
    Phrase{" count", TraitKind::inputs},           Phrase{" rank", TraitKind::rank},
    Phrase{" extent", TraitKind::extent}};
constexpr auto type_phrases = std::to_array<std::string_view>(
    {"f32", "f16", "bf16", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "bool"});

bool take_prefix(std::string_view& words, std::string_view prefix) {
  if (!words.starts_with(prefix)) return false;
  words.remove_prefix(prefix.size());
  return true;
}

bool take_suffix(std::string_view& words, std::string_view suffix) {
  if (!words.ends_with(suffix)) return false;
  words.remove_suffix(suffix.size());
  return true;
}

// From what follows "OP.".
Trait port_trait(const std::string& op, std::string_view words) {
  if (const size_t equals = words.find('='); equals != std::string_view::npos) {
    return {TraitKind::setting, op, std::string(words.substr(0, equals)), std::string(words.substr(equals + 1))};
  }
  if (take_suffix(words, "<0")) return {TraitKind::sign, op, std::string(words), "negative"};
  for (const Phrase& suffix : port_suffixes) {
    if (take_suffix(words, suffix.words)) return {suffix.kind, op, std::string(words)};
  }
  if (const size_t bracket = words.find('['); bracket != std::string_view::npos) {
    Trait trait{TraitKind::axis_extent, op, std::string(words.substr(0, bracket))};
    std::from_chars(words.data() + bracket + 1, words.data() + words.size(), trait.axis);
    trait.axis = std::max<int64_t>(0, trait.axis);
    return trait;
  }
  return {TraitKind::setting, op, std::string(words)};
}

Trait trait_of(std::string_view words) {
  for (const Phrase& phrase : whole_phrases) {
    if (words == phrase.words) return {phrase.kind};
  }
  for (const Phrase& prefix : value_prefixes) {
    if (take_prefix(words, prefix.words)) return {.kind = prefix.kind, .value = std::string(words)};
  }
  if (std::ranges::count(type_phrases, words) > 0) return {.kind = TraitKind::dtype, .value = std::string(words)};
  if (words.find('.') == std::string_view::npos) return {.kind = TraitKind::unknown, .value = std::string(words)};

  const bool is_output = take_prefix(words, "output ");
  const size_t dot = words.find('.');
  const std::string op(words.substr(0, dot));
  return is_output ? Trait{TraitKind::output, op, std::string(words.substr(dot + 1))}
                   : port_trait(op, words.substr(dot + 1));
}

}  // namespace

void migrate_phrases(Record& record, Trigger& trigger) {
  std::vector<std::string> needs;
  std::map<std::string, uint64_t> amounts;
  std::string stored_diagnosis;
  record("needs", needs);
  record("at_least", amounts);
  record("diagnosis", stored_diagnosis);

  for (const std::string& need : needs) trigger.needs.insert(trait_of(need));
  for (const auto& [words, amount] : amounts) {
    trigger.at_least[trait_of(words)] = static_cast<int64_t>(std::min<uint64_t>(amount, INT64_MAX));
  }
  std::string_view diagnosis = stored_diagnosis;
  take_prefix(diagnosis, "ignores ");
  if (!diagnosis.empty()) trigger.diagnosis = trait_of(diagnosis);
}

void migrate_first_suite(Finding& finding) {
  for (const std::string suite : {"layer", "graph", "invalid", "golden"}) {
    if (finding.first_suite.empty() && finding.first_case.starts_with(suite + '/')) finding.first_suite = suite;
  }
}

}  // namespace assay::reports
