#pragma once

#include <filesystem>

#include "conformance/command/exit_status.h"
#include "engine/op/attribute.h"

namespace assay {

// The options of `assay known`, as typed.
struct KnownOptions {
  std::filesystem::path file;
  std::filesystem::path from = "assay-out";
  std::string because;
  Strings findings;
  Strings any;  // What the new entries are not to be scoped by.
};

// Adds a report's new findings to a file of known failures, and removes the entries that it found fixed.
ExitStatus known_command(const KnownOptions& options);

}  // namespace assay
