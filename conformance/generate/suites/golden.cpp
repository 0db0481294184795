#include "conformance/generate/suites/golden.h"

#include "backends/worker/launch.h"
#include "conformance/case/case_folder.h"
#include "conformance/case/model_search.h"
#include "conformance/generate/suites/suites.h"

namespace assay {
namespace {

constexpr std::string_view suite_name = suite_names[static_cast<size_t>(Suite::golden)];

std::filesystem::path golden_folder() { return shared_folder() / "golden"; }

}  // namespace

std::map<std::string, Strings> list_golden_cases() {
  if (!std::filesystem::is_directory(golden_folder())) {
    throw BadInput(text("{}: the golden cases are missing; build or install Assay again", golden_folder().string()));
  }
  std::map<std::string, Strings> cases;
  for (const std::filesystem::path& model : find_models(golden_folder()).models) {
    cases[model.parent_path().parent_path().filename()].push_back(model.parent_path().filename());
  }
  return cases;
}

std::string golden_id(const std::string& op, const std::string& name) { return text("{}/{}/{}", suite_name, op, name); }

Case load_golden_case(const std::string& op, const std::string& name) {
  Case loaded = load_case(golden_folder() / op / name / "model.onnx", 0, {});
  loaded.id = golden_id(op, name);
  loaded.suite = suite_name;
  return loaded;
}

}  // namespace assay
