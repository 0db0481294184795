#pragma once

#include <filesystem>

#include "conformance/execute/target.h"
#include "reports/fingerprints.h"

namespace assay {

// The key under which a worker may give the path of its main file in its description.
inline constexpr const char* source_key = "source";

// The hashes of the code that makes a backend what it is, as far as that lies on this machine: the files that its SPEC
// names, and the code beside them that they name in turn.
reports::Fingerprints::Files hash_backend_files(const Target& target);
// The same for one file, such as an XML file with its kernels and their headers.
reports::Fingerprints::Files hash_with_named_code(const std::filesystem::path& file);
// Of the command, the worker and the Python adapters.
std::string hash_own_build();

}  // namespace assay
