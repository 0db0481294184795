#include "reports/fingerprints.h"

#include <algorithm>

namespace assay::reports {
namespace {

using Files = Fingerprints::Files;

// A file that both have, with different content.
std::optional<std::string> edited_file(const Files& a, const Files& b) {
  for (const auto& [name, hash] : a) {
    if (b.contains(name) && b.at(name) != hash) return name;
  }
  return std::nullopt;
}

// A file whose content only one of the two has, under whichever name.
std::optional<std::string> unmatched_file(const Files& a, const Files& b) {
  if (std::optional<std::string> edited = edited_file(a, b)) return edited;
  for (const auto& [own, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [name, hash] : *own) {
      if (!other->contains(name) && std::ranges::count(*other, hash, &Files::value_type::second) == 0) return name;
    }
  }
  return std::nullopt;
}

std::optional<std::string> changed_file(const Fingerprints& a, const Fingerprints& b,
                                        decltype(&edited_file) find_in_backend) {
  for (const auto& [label, files] : a.backends) {
    const auto name = b.backends.contains(label) ? find_in_backend(files, b.backends.at(label)) : std::nullopt;
    if (name) return *name + ", a file of the backend " + label;
  }
  if (const auto name = unmatched_file(a.inputs, b.inputs)) return "the input " + *name;
  if (const auto name = unmatched_file(a.known, b.known)) return "the known failures of " + *name;
  return std::nullopt;
}

}  // namespace

std::optional<std::string> change_between_attempts(const Fingerprints& a, const Fingerprints& b) {
  return a.assay != b.assay ? "Assay's build" : changed_file(a, b, unmatched_file);
}

std::optional<std::string> change_between_shards(const Fingerprints& a, const Fingerprints& b) {
  return a.assay.empty() || b.assay.empty() ? std::nullopt : changed_file(a, b, edited_file);
}

}  // namespace assay::reports
