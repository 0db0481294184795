#include "conformance/triage/shipped_known.h"

#include <algorithm>
#include <set>

#include "backends/worker/launch.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> sorted_entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

KnownEntries load_every_version(const std::string& runtime) {
  const Strings runtimes = runtimes_with_shipped_known();
  if (std::ranges::count(runtimes, runtime) == 0) {
    throw BadInput(text("Assay ships no known failures for {}, only for {}", runtime, join(runtimes)));
  }
  KnownEntries entries;
  for (const fs::path& file : sorted_entries_of(shared_folder() / "known" / runtime)) {
    if (file.extension() == ".json") std::ranges::move(load_known_file(file), std::back_inserter(entries));
  }
  return entries;
}

bool is_for(const KnownEntry& entry, const RuntimeInfo& backend) {
  Description description = backend.description;
  description["name"] = backend.name;
  return entry.failure.applies_to(description);
}

// As in "1.32.0 on CPUExecutionProvider".
std::string version_on_device(const std::string& version, const std::string& device) {
  return device.empty() ? version : text("{} on {}", version, device);
}

std::string describe_gap(const std::string& runtime, Description running, const KnownEntries& all) {
  std::set<std::string> shipped;
  for (const KnownEntry& entry : all) {
    std::map<std::string, Strings> scope = entry.failure.scope;
    shipped.insert(version_on_device(join(scope["version"], " or "), join(scope["device"], " or ")));
  }
  return text(
      "--known {0}: Assay ships no known failures for {0} {1}, so all its findings count as new. It has them for {2}",
      runtime, version_on_device(running["version"], running["device"]), join(Strings(shipped.begin(), shipped.end())));
}

}  // namespace

KnownEntries load_builtin_known() { return load_known_file(shared_folder() / "known.json"); }

Strings runtimes_with_shipped_known() {
  Strings runtimes;
  for (const fs::path& entry : sorted_entries_of(shared_folder() / "known")) {
    if (fs::is_directory(entry) && std::ranges::count(sorted_entries_of(entry), ".json", &fs::path::extension) > 0) {
      runtimes.push_back(entry.filename());
    }
  }
  return runtimes;
}

ShippedEntries load_shipped_known(const std::string& runtime, const std::vector<RuntimeInfo>& running) {
  const KnownEntries all = load_every_version(runtime);
  ShippedEntries shipped;
  std::ranges::copy_if(all, std::back_inserter(shipped.entries), [&](const KnownEntry& entry) {
    return std::ranges::any_of(running, [&](const RuntimeInfo& backend) { return is_for(entry, backend); });
  });

  bool is_running = false;
  for (const RuntimeInfo& backend : running) {
    if (!equal_ignoring_case(backend.name, runtime)) continue;
    is_running = true;
    if (std::ranges::none_of(all, [&](const KnownEntry& entry) { return is_for(entry, backend); })) {
      shipped.gaps.push_back(describe_gap(runtime, backend.description, all));
    }
  }
  if (!is_running) shipped.gaps.push_back(text("--known {0} has no effect: no backend of this run is {0}", runtime));
  return shipped;
}

}  // namespace assay
