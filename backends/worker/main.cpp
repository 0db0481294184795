#include <cstdio>
#include <string_view>

#include "backends/worker/builtin.h"
#include "backends/worker/launch.h"
#include "backends/worker/serve.h"
#include "engine/base/error.h"

int main(int argc, char** argv) {
  using namespace assay;
  if (argc != 2 || std::string_view(argv[1]).starts_with('-')) {
    std::fputs(
        "usage: assay-worker SPEC\n"
        "Serves one backend over standard input and output. assay starts it; to run it elsewhere, use\n"
        "  assay check --backend 'exec:ssh board assay-worker SPEC'\n",
        stderr);
    return 2;
  }

  try {
    const BackendSpec spec = BackendSpec::parse(argv[1]);
    if (is_hosted_by(spec, SpecForm::Host::python)) become_python_worker(spec);
    return serve([&] { return open_runtime(spec); });
  } catch (const BadInput& error) {
    std::fprintf(stderr, "assay-worker: %s\n", error.what());
    return 2;
  }
}
