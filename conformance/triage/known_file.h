#pragma once

#include <filesystem>

#include "conformance/case/case.h"
#include "reports/known.h"

namespace assay {

struct KnownEntry {
  reports::KnownFailure failure;
  std::string file;

  // The embedded case, with its earlier ones. BadInput names the file and the entry if it is damaged.
  Case repro() const;
  [[noreturn]] void reject(std::string_view why) const;
};
using KnownEntries = std::vector<KnownEntry>;

// BadInput names the file, the entry and the cause.
KnownEntries load_known_file(const std::filesystem::path& path);

// Without stored outputs: the oracle judges it again each time. Nothing for a case whose values are no tensors.
std::vector<reports::EmbeddedCase> embed(const Case& repro);

}  // namespace assay
