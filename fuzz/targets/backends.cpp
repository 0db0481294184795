#include "fuzz/targets/backends.h"

#include <cstdio>

#include "backends/worker/builtin.h"

namespace assay::fuzz {
namespace {

Backends open_all() {
  Backends backends;
  for (const BuiltinBackend& builtin : list_builtin_backends()) {
    if (!builtin.present) {
      std::fprintf(stderr, "skipping %s: %s\n", builtin.name.c_str(), builtin.cure.c_str());
      continue;
    }
    const std::string spec = builtin.name == "onednn" ? "onednn,threads=1" : builtin.name;
    backends.push_back(open_backends(BackendSpec::parse(spec)).backends.at(0));
  }
  return backends;
}

}  // namespace

const Backends& builtin_backends() {
  static const Backends backends = open_all();
  return backends;
}

}  // namespace assay::fuzz
