#pragma once

#include <memory>

#include "backends/worker/spec.h"
#include "engine/backend/runtime.h"

namespace assay {

// A runtime under test, for use by one thread at a time.
struct Target {
  Target(BackendSpec backend, std::unique_ptr<Runtime> opened)
      : spec(std::move(backend)), runtime(std::move(opened)), info(runtime->info()) {}

  BackendSpec spec;
  std::unique_ptr<Runtime> runtime;
  RuntimeInfo info;
  bool is_strict = false;                 // Only the grade `standard` passes.
  std::vector<std::string> switches_off;  // Of info.switches. Triage sets them for one trial at a time.
};

}  // namespace assay
