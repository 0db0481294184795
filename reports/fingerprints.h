#pragma once

#include <map>
#include <optional>
#include <string>

namespace assay::reports {

// Hashes of the files that decide a run's results. Results belong in one report only if these agree.
struct Fingerprints {
  using Files = std::map<std::string, std::string>;  // From a file's name to its hash.

  std::string assay;                      // Of its programs. Empty in a report that has no fingerprints.
  std::map<std::string, Files> backends;  // By label.
  Files inputs;                           // Models with their data, tensors, custom layers and their kernels.
  Files known;                            // Of each file's entries.

  bool operator==(const Fingerprints&) const = default;
};

// What keeps a run from being resumed, such as "neg.py, a file of the backend mine". None if they agree.
std::optional<std::string> change_between_attempts(const Fingerprints& a, const Fingerprints& b);
// The same for two shards. Their machines may each have built Assay, and may keep the files under other names.
std::optional<std::string> change_between_shards(const Fingerprints& a, const Fingerprints& b);

}  // namespace assay::reports
