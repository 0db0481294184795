#include "conformance/runner/fingerprints.h"

#include "backends/opencl/custom/config/layer_file.h"
#include "conformance/case/model_search.h"
#include "conformance/runner/backend_files.h"
#include "conformance/runner/file_hash.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

namespace fs = std::filesystem;
using reports::Fingerprints;

void add_test_data(std::set<fs::path>& files, const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("test_data_set_") || name.starts_with("earlier_case_")) {
      for (const fs::directory_entry& inner : fs::recursive_directory_iterator(entry, ignored)) files.insert(inner);
    }
    if (name == "data.json") files.insert(entry);
  }
}

// With the tensors that it keeps in other files, and its data sets.
std::string hash_of_model(const fs::path& model) {
  std::string hashes;
  try {
    hashes = hash_of_bytes(read_model_bytes(model));
  } catch (const Error&) {
    hashes = hash_of_file(model);
  }
  const fs::path folder = model.has_parent_path() ? model.parent_path() : ".";
  std::set<fs::path> files;
  if (is_test_model(model)) add_test_data(files, folder);
  for (const fs::path& file : files) hashes += file.lexically_relative(folder).string() + hash_of_file(file);
  return hash_of_bytes(hashes);
}

Fingerprints::Files hash_inputs(const CheckOptions& options) {
  Fingerprints::Files files;
  for (const fs::path& path : options.paths) {
    if (custom::is_layer_file(path)) {
      files.merge(hash_with_named_code(path));
      continue;
    }
    for (const fs::path& model : find_models(path).models) {
      files[model.string() + (is_test_model(model) ? " or its data" : "")] = hash_of_model(model);
    }
  }
  if (options.layer.reference) files[options.layer.reference->string()] = hash_of_model(*options.layer.reference);
  for (const std::string& typed : options.inputs.files) {
    const std::string file = fs::exists(typed) ? typed : typed.substr(typed.find('=') + 1);
    files[file] = hash_of_file(file);
  }
  return files;
}

Fingerprints::Files hash_known(const KnownEntries& known) {
  std::map<std::string, std::vector<reports::KnownFailure>> by_file;
  for (const KnownEntry& entry : known) {
    // To reword the reason changes no verdict.
    by_file[entry.file].emplace_back(entry.failure).because.clear();
  }
  Fingerprints::Files files;
  for (const auto& [file, failures] : by_file) files[file] = hash_of_bytes(to_json(failures));
  return files;
}

}  // namespace

Fingerprints fingerprints_of(const CheckOptions& options, const std::vector<Target>& targets,
                             const KnownEntries& known) {
  Fingerprints fingerprints{.assay = hash_own_build(), .inputs = hash_inputs(options), .known = hash_known(known)};
  for (const Target& target : targets) fingerprints.backends[target.spec.label] = hash_backend_files(target);
  return fingerprints;
}

}  // namespace assay
