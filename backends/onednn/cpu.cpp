#include "backends/onednn/cpu.h"

#include <dnnl.h>
#include <dnnl_debug.h>

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/text.h"

// Declared here because clang does not see the omp.h of GCC, whose runtime oneDNN links.
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int threads);

namespace assay::onednn {
namespace {

constexpr bool uses_openmp = DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_OMP;
constexpr int most_threads = 1024;

struct Isa {
  std::string_view name;
  dnnl_cpu_isa_t id;
};

constexpr std::array<Isa, 8> isas{{
    {"sse41", dnnl_cpu_isa_sse41},
    {"avx", dnnl_cpu_isa_avx},
    {"avx2", dnnl_cpu_isa_avx2},
    {"avx2_vnni", dnnl_cpu_isa_avx2_vnni},
    {"avx512_core", dnnl_cpu_isa_avx512_core},
    {"avx512_core_vnni", dnnl_cpu_isa_avx512_core_vnni},
    {"avx512_core_bf16", dnnl_cpu_isa_avx512_core_bf16},
    {"avx512_core_amx", dnnl_cpu_isa_avx512_core_amx},
}};

const Isa& isa_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Isa& isa : isas) {
    if (equal_ignoring_case(isa.name, name)) return isa;
    names.emplace_back(isa.name);
  }
  throw BadInput(text("onednn: isa={} is unknown; choose one of {}", name, join(names)));
}

}  // namespace

void limit_isa(std::string_view name) {
  const Isa& isa = isa_named(name);
  const bool was_free = dnnl_set_max_cpu_isa(isa.id) == dnnl_success;
  if (dnnl_get_effective_cpu_isa() == isa.id) return;
  throw BadInput(
      was_free ? text("onednn: this CPU lacks isa={}; it goes up to {}", isa.name, effective_isa())
               : text("onednn: isa={} cannot be set, since this process already uses {}", isa.name, effective_isa()));
}

std::string effective_isa() {
  const dnnl_cpu_isa_t id = dnnl_get_effective_cpu_isa();
  const auto* known = std::find_if(isas.begin(), isas.end(), [&](const Isa& isa) { return isa.id == id; });
  return known != isas.end() ? std::string(known->name) : dnnl_cpu_isa2str(id);
}

void check_thread_count(int threads) {
  if (!uses_openmp) throw BadInput("onednn: threads= needs a oneDNN that is built with OpenMP");
  if (threads < 1 || threads > most_threads) {
    throw BadInput(text("onednn: threads={} is outside 1 to {}", threads, most_threads));
  }
}

ThreadLimit::ThreadLimit(std::optional<int> threads) {
  if constexpr (uses_openmp) {
    if (!threads) return;
    previous_ = omp_get_max_threads();
    omp_set_num_threads(*threads);
  }
}

ThreadLimit::~ThreadLimit() {
  if constexpr (uses_openmp) {
    if (previous_) omp_set_num_threads(*previous_);
  }
}

}  // namespace assay::onednn
