#include "conformance/command/run_files.h"

#include "conformance/command/terminal.h"
#include "conformance/runner/file_hash.h"
#include "conformance/runner/written_files.h"
#include "engine/base/file.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// For a file that is not on the list. The outputs beside a test's inputs are its expected ones.
bool may_be_from_earlier_run(const fs::path& file) {
  if (fs::exists(file.parent_path() / "input_0.pb")) return false;
  if (file.extension() == ".dot") return read_file(file).starts_with("digraph");
  try {
    file.extension() == ".npy" ? parse_npy(read_file(file)) : load_tensor(file);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void write_run_files(const fs::path& out, const std::vector<RunFile>& files) {
  WrittenFiles written(out);
  std::vector<fs::path> doubtful;
  for (const auto& [name, bytes] : files) {
    const bool is_plain = fs::is_regular_file(fs::symlink_status(out / name));
    if (written.is_free(name) || (is_plain && hash_of_file(out / name) == hash_of_bytes(bytes))) continue;
    if (!is_plain || written.has_listed(name) || !may_be_from_earlier_run(out / name)) {
      throw BadInput(foreign_file_message(out, (out / name).string()));
    }
    doubtful.push_back(name);
  }
  for (const fs::path& name : doubtful) {
    note(text("{} may not be Assay's own, so it is kept as {}", name.string(), written.set_aside(name).string()));
  }
  for (const auto& [name, bytes] : files) written.write(name, bytes);
  written.shorten_list();
}

}  // namespace assay
