#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/worker/spec.h"
#include "backends/worker/spec_forms.h"
#include "engine/backend/runtime.h"
#include "engine/session/options.h"

// The backends that are part of Assay. list_spec_forms() has the adapters and the other kinds of SPEC.
namespace assay {

struct BuiltinBackend {
  std::string name;
  bool present = false;
  std::string cure;  // Why it is absent, and what brings it.
  std::vector<std::string> options;
  std::vector<std::string> devices;
};

// Looks for devices. This and the functions that open backends may set environment variables on their first call,
// which should therefore come before other threads start.
std::vector<BuiltinBackend> list_builtin_backends();

// Checks names and options without touching a device.
void validate_builtin_spec(const BackendSpec& spec);

struct OpenBackends {
  Backends backends;
  SessionOptions options;
};

// Both work in this process, and throw BadInput for a SPEC that needs a worker. The runtime guards its buffers,
// and may also be a plug-in.
OpenBackends open_backends(const BackendSpec& spec);
std::unique_ptr<Runtime> open_runtime(const BackendSpec& spec);

}  // namespace assay
