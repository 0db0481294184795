#include "conformance/triage/trigger_tests.h"

#include <algorithm>

#include "conformance/triage/bounds.h"
#include "reports/cause.h"

namespace assay {
namespace {

using reports::Trigger;
using shrink::HeldTrait;

constexpr int most_edits = 64;
// An axis of 2 or 3 only gives a fault room to show.
constexpr int64_t least_threshold = 4;

// The largest case that is known to pass: the repro with its longest axis one shorter. A repro of [65,64] says that
// 4,096 elements pass, and not that 4,100 do.
struct PassingSize {
  int64_t elements;
  int64_t extent;
};

PassingSize passing_size_of(const Trigger& trigger) {
  const int64_t extent = longest_extent(trigger);
  const auto elements = trigger.at_least.find({Trait::Kind::elements});
  if (elements == trigger.at_least.end()) return {extent - 1, extent - 1};
  if (extent == 1) return {elements->second - 1, elements->second - 1};
  return {elements->second - std::max<int64_t>(1, elements->second / extent), extent - 1};
}

// An attribute that is ignored is ignored whatever its value.
bool is_same_need(const Trigger& trigger, const Trait& need, const Trait& trait) {
  return need == trait || (ignores(trigger, need) && ignores(trigger, trait));
}

// Takes every valid step of these kinds that removes a trait for which `is_unwanted` holds. Returns how many.
int strip(Case& edited, int64_t most_elements, std::span<const shrink::VariationKind> kinds,
          const std::function<bool(const HeldTrait&)>& is_unwanted) {
  int taken = 0;
  for (const shrink::VariationKind kind : kinds) {
    shrink::Variations steps = kind(edited);
    for (size_t i = 0; i < steps.size() && taken < most_edits;) {
      std::optional<Case> plainer = steps[i].removes && is_unwanted(steps[i].removes.value())
                                        ? shrink::varied(edited, steps[i], most_elements)
                                        : std::nullopt;
      if (!plainer) {
        ++i;
        continue;
      }
      edited = std::move(*plainer);
      steps = kind(edited);
      ++taken;
    }
  }
  return taken;
}

// None if the case lacks the trait, or cannot do without it.
std::optional<Case> without(const Trigger& trigger, const Trait& need, Case source, int64_t most_elements) {
  std::vector<shrink::VariationKind> kinds(shrink::setting_kinds().begin(), shrink::setting_kinds().end());
  kinds.insert(kinds.end(), {shrink::constant_variations, shrink::fraction_variations});
  const auto is_need = [&](const HeldTrait& held) { return is_same_need(trigger, need, held.trait); };
  if (strip(source, most_elements, kinds, is_need) == 0) return std::nullopt;
  const shrink::Traits left = shrink::traits_of(source);
  return left.contains(need) ? std::nullopt : std::optional(std::move(source));
}

// A failure of another kind was hidden by the trigger's own, and the run has not met it.
bool is_same_failure(const shrink::Symptom& now, const shrink::Symptom& before, const Strings& names) {
  return shrink::fail_alike(now.verdict, before.verdict) && (!now.is_borderline() || before.is_borderline()) &&
         reports::say_the_same(now.verdict.status, now.message, before.message, names);
}

}  // namespace

bool is_large_enough(const Trigger& trigger, const shrink::Traits& traits) {
  const int64_t elements = traits.at({Trait::Kind::elements});
  const bool has_threshold =
      trigger.has_need(Trait::Kind::size) || (longest_extent(trigger) >= least_threshold && elements > 0);
  return !has_threshold || elements > passing_size_of(trigger).elements;
}

bool holds_for(const Trigger& trigger, const shrink::Traits& traits) {
  const auto has = [&](const Trait& trait, int64_t least) {
    const auto found = traits.find(trait);
    return found != traits.end() && found->second >= least;
  };
  if (trigger.needs.empty()) {
    return std::ranges::all_of(trigger.at_least, [&](const auto& wanted) { return has(wanted.first, wanted.second); });
  }
  return is_large_enough(trigger, traits) && std::ranges::all_of(trigger.needs, [&](const Trait& need) {
           return need.kind == Trait::Kind::size || has(ignores(trigger, need) ? need.without_value() : need, 1);
         });
}

bool needs_as_much(const Trigger& found, const Trigger& known) {
  if (known.needs.empty()) {
    return found.needs.empty() && std::ranges::all_of(known.at_least, [&](const auto& wanted) {
             return found.at_least.contains(wanted.first) && found.at_least.at(wanted.first) >= wanted.second;
           });
  }
  return std::ranges::all_of(known.needs, [&](const Trait& need) {
    const auto is_same = [&](const Trait& other) { return is_same_need(known, need, other); };
    if (std::ranges::none_of(found.needs, is_same)) return false;
    const auto elements = found.at_least.find({Trait::Kind::elements});
    return need.kind != Trait::Kind::size ||
           (longest_extent(known) > 1 && longest_extent(found) == longest_extent(known)) ||
           (elements != found.at_least.end() && elements->second > passing_size_of(known).elements);
  });
}

Case with_only(const Trigger& trigger, Case source, int64_t most_elements) {
  strip(source, most_elements, shrink::setting_kinds(), [&](const HeldTrait& held) {
    return held.is_decisive && !trigger.needs.contains(held.trait) && !ignores(trigger, held.trait);
  });
  return source;
}

Removal remove_trigger(const Trigger& trigger, shrink::Shrinker& shrinker) {
  const shrink::Failing& failing = shrinker.failing();
  Removal removal;
  // Returns whether it passed.
  const auto is_cured = [&](std::optional<Case> edited) {
    const std::optional<shrink::Symptom> now = edited && !removal.survivor ? shrinker.observe(*edited) : std::nullopt;
    if (now && is_same_failure(*now, failing.symptom, names_in(failing.tried))) {
      removal.survivor = shrink::Failing{std::move(*edited), *now};
    }
    return now && shrink::is_right(now->verdict);
  };

  bool has_setting = false;
  for (const Trait& need : trigger.needs) {
    if (need.kind == Trait::Kind::size) continue;
    has_setting = true;
    removal.is_cured_by_setting |= is_cured(without(trigger, need, failing.tried, shrinker.most_elements()));
  }
  if (failing.symptom.is_borderline()) return removal;
  if (trigger.has_need(Trait::Kind::size)) {
    const PassingSize size = passing_size_of(trigger);
    removal.is_size_untested =
        !is_cured(shrink::cut_down(failing.tried, size.elements, size.extent, shrinker.most_elements()));
  }
  // Beside a setting, a kind of value such as "negative values" mostly just lets the fault show.
  for (const auto& [trait, amount] : trigger.at_least) {
    if (!has_setting && amount == 1) is_cured(without(trigger, trait, failing.tried, shrinker.most_elements()));
  }
  return removal;
}

}  // namespace assay
