#pragma once

#include <functional>
#include <memory>

#include "backends/worker/spec.h"
#include "engine/backend/runtime.h"

namespace assay {

// A runtime to check. A check opens it several times: for each job, and afresh to see whether a failure repeats.
struct RuntimeSource {
  using Open = std::function<std::unique_ptr<Runtime>()>;

  // What --backend takes, such as "onnxruntime,optimiser=none". BadInput if it is malformed.
  static RuntimeSource of_spec(std::string_view spec) { return {BackendSpec::parse(spec), nullptr}; }
  // The caller's own runtime, in this process, where no timeout applies. Any thread of the check may call `open`.
  static RuntimeSource in_process(const std::string& label, Open open) {
    return {{.typed = label, .label = label}, std::move(open)};
  }

  BackendSpec spec;
  Open open;  // Null if the SPEC says what to open.
};

}  // namespace assay
