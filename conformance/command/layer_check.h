#pragma once

#include "conformance/command/check.h"
#include "conformance/plan/series.h"
#include "conformance/runner/runner.h"

// `assay check` and `assay list` on a file of custom layers.
namespace assay {

// False if the paths are models and folders. BadInput for options that do not go with the kind of path given.
bool checks_layer_file(const CheckOptions& options);

// The cases of the chosen layers. It gives `runner` its backends: by default the OpenCL device and Oclgrind.
std::vector<Series> set_up_layer_check(const CheckOptions& options, const Selection& selection, RunnerOptions& runner);

// Follows the results, for what a kernel's author needs beyond the summary.
class LayerWatch {
 public:
  void see(const reports::Result& result);
  // Each further case would take its whole deadline to say the same.
  bool has_seen_hang() const { return has_seen_hang_; }
  Strings remarks() const;

 private:
  struct Refusals {
    std::string first;
    int64_t count = 0;
  };

  std::map<std::string, Refusals> refusals_;
  int64_t unchecked_ = 0;
  bool has_seen_hang_ = false;
};

void list_layer_file(const std::filesystem::path& path);

}  // namespace assay
