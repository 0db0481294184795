#include "conformance/case/model_search.h"

#include <algorithm>
#include <deque>
#include <set>

#include "conformance/case/case_folder.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

struct Listing {
  std::vector<fs::path> onnx_files;
  std::vector<fs::path> data_sets;
  std::vector<fs::path> folders;  // The others, but for a case's earlier cases.
  bool is_readable = true;

  explicit Listing(const fs::path& folder) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string name = lower_case(entry.path().filename().string());
      std::error_code broken_link;
      if (!entry.is_directory(broken_link)) {
        // macOS leaves a "._NAME" beside each file that it packs.
        if (name.ends_with(".onnx") && !name.starts_with("._")) onnx_files.push_back(entry);
      } else if (name.starts_with("test_data_set_")) {
        data_sets.push_back(entry);
      } else {
        folders.push_back(entry);
      }
    }
    is_readable = !error;
    std::ranges::sort(onnx_files);
    std::ranges::sort(folders);
  }

  std::optional<fs::path> model() const {
    const auto is_usual = [](const fs::path& file) {
      return equal_ignoring_case(file.filename().string(), model_file);
    };
    if (const auto found = std::ranges::find_if(onnx_files, is_usual); found != onnx_files.end()) return *found;
    if (onnx_files.size() == 1 && !data_sets.empty()) return onnx_files[0];
    return std::nullopt;
  }
};

}  // namespace

bool is_test_model(const fs::path& model) {
  if (equal_ignoring_case(model.filename().string(), model_file)) return true;
  const std::optional<fs::path> found = Listing(fs::absolute(model).parent_path()).model();
  return found && found->filename() == model.filename();
}

std::vector<fs::path> find_data_sets(const fs::path& folder) {
  std::vector<fs::path> sets = Listing(folder).data_sets;
  std::ranges::sort(sets, {}, [](const fs::path& set) { return std::pair(set.native().size(), set); });
  return sets;
}

FoundModels find_models(const fs::path& path) {
  if (!fs::exists(path)) throw BadInput(text("{}: no such file or folder", path.string()));
  if (!fs::is_directory(path)) return {{path}};

  FoundModels found;
  std::set<fs::path> seen;
  // Links wait at the back, so that a folder which is also reached directly keeps its own name.
  for (std::deque<fs::path> waiting{path}; !waiting.empty();) {
    const fs::path folder = std::move(waiting.front());
    waiting.pop_front();
    if (!seen.insert(fs::canonical(folder)).second) continue;
    const Listing listing(folder);
    const std::optional<fs::path> model = listing.model();
    if (model || !listing.data_sets.empty() || !listing.is_readable) {
      found.models.push_back(model.value_or(folder / model_file));
    }
    std::ranges::copy_if(listing.onnx_files, std::back_inserter(found.others),
                         [&](const fs::path& file) { return file != model; });
    for (const fs::path& inner : listing.folders) {
      if (model && inner.filename().string().starts_with(earlier_case_prefix)) continue;
      waiting.insert(fs::is_symlink(inner) ? waiting.end() : waiting.begin(), inner);
    }
  }
  std::ranges::sort(found.models);
  std::ranges::sort(found.others);
  if (!found.models.empty()) return found;
  throw BadInput(text("{}: no folder in it holds a {}{}", path.string(), model_file,
                      found.others.empty() ? "" : text("; to check {}, name that file", found.others[0].string())));
}

}  // namespace assay
