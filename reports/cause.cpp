#include "reports/cause.h"

#include <algorithm>

#include "reports/cause_message.h"

namespace assay::reports {
namespace {

bool names_all(const std::map<Trait, int64_t>& amounts, const std::map<Trait, int64_t>& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& entry) { return amounts.contains(entry.first); });
}

// The values of an ignored attribute are one need.
std::set<Trait> needs_under(const Trigger& diagnosed, const Trigger& trigger) {
  std::set<Trait> needs;
  for (const Trait& need : trigger.needs) needs.insert(ignores(diagnosed, need) ? need.without_value() : need);
  return needs;
}

// One condition of a finding.
struct Cause {
  const Finding& finding;
  const Trigger& trigger;

  const std::vector<std::string>& ops() const { return ops_of(finding, trigger); }
  FailureMode mode() const { return mode_of(finding, trigger); }
  bool is_graph() const { return !trigger.links.empty() || ops().size() > 1; }
  bool is_error() const { return failed_with(finding, Failure::claimed_then_failed); }
  bool is_of_shape() const { return failed_with(finding, Failure::shape); }
};

bool have_one_message(const Finding& a, const Finding& b) {
  if (!a.bounds || !b.bounds || a.bounds->messages.empty() || b.bounds->messages.empty()) return true;
  std::vector<std::string> names{a.smallest, b.smallest};
  for (const Finding* finding : {&a, &b}) names.insert(names.end(), finding->ops.begin(), finding->ops.end());
  const auto agree = [&](const std::string& first, const std::string& second) {
    return say_the_same(a.status, first, second, names);
  };
  return std::ranges::find_first_of(a.bounds->messages, b.bounds->messages, agree) != a.bounds->messages.end();
}

// Whether both quote the backend, and alike. A bare signal says nothing of where a crash was.
bool quote_one_message(const Finding& a, const Finding& b) {
  const auto quotes = [](const Finding& finding) {
    return finding.bounds && std::ranges::any_of(finding.bounds->messages, [&](const std::string& message) {
             return finding.status != Status::crash || message.find('\n') != std::string::npos;
           });
  };
  return a.status == b.status && quotes(a) && quotes(b) && have_one_message(a, b);
}

// A NaN is never put down to what gives finite errors, nor a slight error to what gives gross ones.
bool have_one_symptom(const Cause& a, const Cause& b) {
  const std::string& first = a.trigger.error_order;
  const std::string& second = b.trigger.error_order;
  if (first.empty() || second.empty() || (a.trigger.diagnosis && b.trigger.diagnosis)) return true;
  return (first == "nan") == (second == "nan") && (first == "slight") == (second == "slight") &&
         have_one_message(a.finding, b.finding);
}

// A repro that passes without a setting, although it keeps all that `general` needs, shows a bug in that setting.
bool needs_another_setting(const Trigger& general, const Trigger& specific) {
  if (general.diagnosis || general.error_order.empty() || specific.error_order.empty()) return false;
  return std::ranges::any_of(specific.needs,
                             [&](const Trait& need) { return is_request(need) && !general.needs.contains(need); });
}

// A pool may ignore auto_pad=VALID only beside ceil_mode, and SAME_UPPER only beside dilations. Those are two bugs.
bool are_ignored_beside_other_settings(const Trigger& a, const Trigger& b) {
  const auto needs_more = [](const Trigger& own, const Trigger& other) {
    return std::ranges::any_of(own.needs, [&](const Trait& need) {
      return is_request(need) && !ignores(own, need) && !other.needs.contains(need);
    });
  };
  return a.diagnosis && b.diagnosis && needs_more(a, b) && needs_more(b, a);
}

bool explains_in_its_operators(const Cause& general, const Cause& specific) {
  const Trigger& fewer = general.trigger;
  const Trigger& more = specific.trigger;
  if (!more.links.empty() && !std::ranges::includes(more.links, fewer.links)) return false;
  if (are_ignored_beside_other_settings(fewer, more)) return false;
  if (needs_another_setting(fewer, more) || !have_one_symptom(general, specific)) return false;
  if (!has_cure(fewer) || !has_cure(more) || !general.is_graph()) {
    return general.ops() == specific.ops() && general.mode() == specific.mode() && accounts_for(fewer, more);
  }
  // A rewrite that gives a wrong shape gives an error once another node reads that.
  const auto is_about_shape = [](const Cause& cause) { return cause.is_of_shape() || cause.is_error(); };
  const bool fail_alike =
      general.finding.status == specific.finding.status && general.finding.reason == specific.finding.reason;
  if (!fail_alike && !(is_about_shape(general) && is_about_shape(specific))) return false;
  if (fewer.details && more.details && fewer.details != more.details) return false;
  if (fewer.links != more.links && are_other_changes(general.finding.changes, specific.finding.changes)) return false;
  // All bugs of one pass need its pattern, so here even small extents and signs tell them apart.
  return std::ranges::includes(specific.ops(), general.ops()) && std::ranges::includes(more.needs, fewer.needs) &&
         names_all(more.at_least, fewer.at_least);
}

// A graph may shrink no further than to a node and a bystander, if the node's error reads otherwise when it is alone.
bool repeats_error_of_a_layer(const Cause& layer, const Cause& graph) {
  return !layer.is_graph() && graph.is_graph() && layer.is_error() && graph.is_error() &&
         std::ranges::includes(graph.ops(), layer.ops()) &&
         std::ranges::includes(graph.trigger.needs, layer.trigger.needs) &&
         quote_one_message(layer.finding, graph.finding);
}

}  // namespace

bool is_request(const Trait& trait) {
  using enum Trait::Kind;
  return trait.kind == setting || trait.kind == sign || trait.kind == zero_entry || trait.kind == output;
}

bool is_of_lower_precision(const Trigger& trigger) {
  return trigger.diagnosis && trigger.diagnosis->kind == Trait::Kind::lower_precision;
}

bool has_cure(const Trigger& trigger) { return trigger.switches && !trigger.switches->empty(); }

bool is_loss_by(const Finding& finding, const std::vector<std::string>& switches) {
  if (finding.conditions.empty() || !finding.conditions[0].is_lossy || !finding.conditions[0].switches) return false;
  // With the lossy part off, a further switch may be needed to keep a case from another fault.
  return std::ranges::all_of(*finding.conditions[0].switches,
                             [&](const std::string& name) { return std::ranges::count(switches, name) > 0; });
}

const std::vector<std::string>& ops_of(const Finding& finding, const Trigger& trigger) {
  return trigger.ops.empty() ? finding.ops : trigger.ops;
}

bool lists_separate_operators(const Finding& finding) {
  return !finding.conditions.empty() && ops_of(finding, finding.conditions[0]) != finding.ops;
}

bool ignores(const Trigger& trigger, const Trait& trait) {
  return trait.kind == Trait::Kind::setting && trigger.diagnosis == trait.without_value();
}

FailureMode mode_of(const Verdict& verdict, const Trigger& trigger) {
  // A setting that is misread changes the shape or the type of some results, and spoils the rest.
  const bool is_misread =
      (verdict.failed_with(Failure::shape) || verdict.failed_with(Failure::type)) && !trigger.needs.empty();
  // A wrong integer may happen to equal the poison.
  const bool is_wrong_value = is_misread || verdict.failed_with(Failure::unwritten);
  return {verdict.status, is_wrong_value ? std::string(name_of(Failure::value)) : verdict.reason};
}

FailureMode mode_of(const Finding& finding, const Trigger& trigger) {
  return mode_of(Verdict{finding.status, finding.reason}, trigger);
}

std::vector<Trait> key_traits(const Trigger& trigger) {
  if (trigger.diagnosis) return {trigger.diagnosis->without_value()};
  std::vector<Trait> traits(trigger.needs.begin(), trigger.needs.end());
  if (!traits.empty()) return traits;
  for (const auto& entry : trigger.at_least) traits.push_back(entry.first);
  return traits;
}

bool have_one_key(const Finding& a, const Finding& b) {
  if (a.conditions.empty() || b.conditions.empty()) return false;
  const Trigger& first = a.conditions[0];
  const Trigger& second = b.conditions[0];
  return ops_of(a, first) == ops_of(b, second) && mode_of(a, first) == mode_of(b, second) &&
         first.diagnosis.has_value() == second.diagnosis.has_value() && key_traits(first) == key_traits(second) &&
         (!first.switches || !second.switches || first.switches == second.switches);
}

bool accounts_for(const Trigger& general, const Trigger& specific) {
  if (general.diagnosis && specific.diagnosis) return key_traits(general) == key_traits(specific);
  if (general.needs == specific.needs && !general.needs.empty()) return true;
  if (general.diagnosis != specific.diagnosis) {
    // An ignored setting is not diagnosed in every case. If a Conv ignores `pads`, the model without them mostly has
    // another shape, so its outputs cannot be compared.
    const Trigger& diagnosed = general.diagnosis ? general : specific;
    const std::set<Trait> fewer = needs_under(diagnosed, general);
    return fewer.contains(diagnosed.diagnosis.value()) &&
           std::ranges::includes(needs_under(diagnosed, specific), fewer);
  }
  if (general.needs.empty()) return specific.needs.empty() && names_all(specific.at_least, general.at_least);
  return std::ranges::includes(specific.needs, general.needs);
}

bool are_other_changes(const std::set<std::string>& a, const std::set<std::string>& b) {
  return !a.empty() && !b.empty() && std::ranges::find_first_of(a, b) == a.end();
}

bool have_one_cause(const Finding& earlier, const Finding& later) {
  if (earlier.backend != later.backend) return false;
  if (earlier.id == later.id && !later.id.empty()) return true;
  if (later.conditions.empty()) return false;
  if (later.known && !earlier.known) return have_one_key(earlier, later);
  const Cause fresh{later, later.conditions[0]};
  return std::ranges::any_of(earlier.conditions, [&](const Trigger& trigger) {
    const Cause old{earlier, trigger};
    if (trigger.is_shortcut) return false;
    if (is_of_lower_precision(trigger) && is_of_lower_precision(fresh.trigger))
      return !earlier.known || old.ops() == fresh.ops();
    if (trigger.switches && fresh.trigger.switches && trigger.switches != fresh.trigger.switches) return false;
    if (trigger.is_lossy || fresh.trigger.is_lossy) return trigger.is_lossy == fresh.trigger.is_lossy;
    if (explains_in_its_operators(old, fresh) || repeats_error_of_a_layer(old, fresh)) return true;
    return !earlier.known && explains_in_its_operators(fresh, old);
  });
}

void absorb(Bounds& earlier, const Bounds& later) {
  earlier.worst_error = std::max(earlier.worst_error, later.worst_error);
  earlier.messages.insert(later.messages.begin(), later.messages.end());
  std::erase_if(earlier.passing_types, [&](const std::string& type) { return !later.passing_types.contains(type); });
  const bool is_bounded = earlier.passes_from > 0 && later.passes_from > 0;
  earlier.passes_from = is_bounded ? std::max(earlier.passes_from, later.passes_from) : 0;
  earlier.cases.insert(later.cases.begin(), later.cases.end());
}

void add_operators(Finding& earlier, const Finding& later) {
  const auto stands_alone = [](const Finding& finding) {
    return !finding.conditions.empty() &&
           (is_of_lower_precision(finding.conditions[0]) || !Cause{finding, finding.conditions[0]}.is_graph());
  };
  if (std::ranges::includes(earlier.ops, later.ops) || !stands_alone(earlier) || !stands_alone(later)) return;
  for (Trigger& trigger : earlier.conditions) {
    if (trigger.ops.empty()) trigger.ops = earlier.ops;
  }
  std::vector<std::string> both;
  std::ranges::set_union(earlier.ops, later.ops, std::back_inserter(both));
  earlier.ops = std::move(both);
}

void absorb(Finding& earlier, const Finding& later) {
  earlier.cases += later.cases;
  earlier.changes.insert(later.changes.begin(), later.changes.end());
  if (earlier.bounds && later.bounds) absorb(*earlier.bounds, *later.bounds);
  add_operators(earlier, later);
  for (Trigger trigger : later.conditions) {
    if (trigger.ops.empty() && later.ops != earlier.ops) trigger.ops = later.ops;
    if (std::ranges::count(earlier.conditions, trigger) == 0) earlier.conditions.push_back(std::move(trigger));
  }
}

}  // namespace assay::reports
