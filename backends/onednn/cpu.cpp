#include "backends/onednn/cpu.h"

#include <dnnl_debug.h>

#include <algorithm>
#include <dnnl.hpp>
#include <vector>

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

// The instruction sets that this release of oneDNN has. Of two names for one set, the older comes first.
template <class Names = dnnl::cpu_isa>
std::vector<Isa> list_isas() {
  std::vector<Isa> all;
  // NOLINTBEGIN(*-macro-usage): only a macro can both spell a name and ask whether the enumeration has it.
#define ASSAY_LIST_ISA(name) \
  if constexpr (requires { Names::name; }) all.push_back({#name, static_cast<dnnl_cpu_isa_t>(Names::name)})
  // NOLINTEND(*-macro-usage)
  ASSAY_LIST_ISA(sse41);
  ASSAY_LIST_ISA(avx);
  ASSAY_LIST_ISA(avx2);
  ASSAY_LIST_ISA(avx2_vnni);
  ASSAY_LIST_ISA(avx2_vnni_2);
  ASSAY_LIST_ISA(avx512_core);
  ASSAY_LIST_ISA(avx512_core_vnni);
  ASSAY_LIST_ISA(avx512_core_bf16);
  ASSAY_LIST_ISA(avx512_core_fp16);
  ASSAY_LIST_ISA(avx512_core_amx);
  ASSAY_LIST_ISA(avx512_core_amx_fp16);
  ASSAY_LIST_ISA(avx10_1_512);
  ASSAY_LIST_ISA(avx10_1_512_amx);
  ASSAY_LIST_ISA(avx10_1_512_amx_fp16);
  ASSAY_LIST_ISA(avx10_2);
  ASSAY_LIST_ISA(avx10_2_512);
  ASSAY_LIST_ISA(avx10_2_amx_2);
  ASSAY_LIST_ISA(avx10_2_512_amx_2);
#undef ASSAY_LIST_ISA
  return all;
}

const std::vector<Isa>& isas() {
  static const std::vector<Isa> all = list_isas();
  return all;
}

const Isa& isa_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Isa& isa : isas()) {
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
  const auto known = std::ranges::find(isas(), id, &Isa::id);
  return known != isas().end() ? std::string(known->name) : dnnl_cpu_isa2str(id);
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
