#include "reports/cause.h"

#include <algorithm>

namespace assay::reports {
namespace {

bool names_all(const std::map<std::string, int64_t>& amounts, const std::map<std::string, int64_t>& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& entry) { return amounts.contains(entry.first); });
}

// The choices of an ignored attribute are one need.
std::set<std::string> needs_under(const std::string& diagnosis, const Trigger& trigger) {
  std::set<std::string> needs;
  for (const std::string& need : trigger.needs) needs.insert(ignoring(need) == diagnosis ? diagnosis : need);
  return needs;
}

}  // namespace

std::string setting_of(const std::string& trait) { return trait.substr(0, trait.find('=')); }
std::string ignoring(const std::string& trait) { return "ignores " + setting_of(trait); }

std::string symptom_of(Status status, const std::string& reason, const Trigger& trigger) {
  // A setting that is misread changes the shape or the type of some results, and spoils the rest.
  const bool is_misread =
      (reason == name_of(Failure::shape) || reason == name_of(Failure::type)) && !trigger.needs.empty();
  // A wrong integer may happen to equal the poison.
  const bool is_wrong_value = is_misread || reason == name_of(Failure::unwritten);
  return std::string(name_of(status)) + ' ' + (is_wrong_value ? std::string(name_of(Failure::value)) : reason);
}

bool accounts_for(const Trigger& general, const Trigger& specific) {
  if (!general.diagnosis.empty() && !specific.diagnosis.empty()) return general.diagnosis == specific.diagnosis;
  if (general.needs == specific.needs && !general.needs.empty()) return true;
  if (general.diagnosis != specific.diagnosis) {
    // Only some cases show it: without the setting, the others have another shape.
    const std::string diagnosis = general.diagnosis + specific.diagnosis;
    const std::set<std::string> fewer = needs_under(diagnosis, general);
    return fewer.contains(diagnosis) && std::ranges::includes(needs_under(diagnosis, specific), fewer);
  }
  if (general.needs.empty()) return specific.needs.empty() && names_all(specific.at_least, general.at_least);
  return std::ranges::includes(specific.needs, general.needs);
}

bool have_one_cause(const Finding& earlier, const Finding& later) {
  if (earlier.backend != later.backend) return false;
  if (earlier.id == later.id) return true;
  if (earlier.ops != later.ops || later.conditions.empty() || (later.known && !earlier.known)) return false;
  const Trigger& fresh = later.conditions[0];
  return std::ranges::any_of(earlier.conditions, [&](const Trigger& trigger) {
    return symptom_of(earlier.status, earlier.reason, trigger) == symptom_of(later.status, later.reason, fresh) &&
           (accounts_for(trigger, fresh) || (!earlier.known && accounts_for(fresh, trigger)));
  });
}

void absorb(Finding& earlier, const Finding& later) {
  earlier.cases += later.cases;
  for (const Trigger& trigger : later.conditions) {
    if (std::ranges::count(earlier.conditions, trigger) == 0) earlier.conditions.push_back(trigger);
  }
}

}  // namespace assay::reports
