// libFuzzer's entry points. One program serves every target: assay-fuzz --target=NAME [LIBFUZZER_ARGUMENT...]
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "backends/worker/launch.h"
#include "engine/base/error.h"
#include "fuzz/models/mutation.h"
#include "fuzz/target.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace {

const assay::fuzz::Target* chosen = nullptr;

std::string_view view_of(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

// libFuzzer's own mutations know the strings that the code has compared its input with.
void scramble(std::string& bytes) {
  constexpr size_t growth = 24;
  const size_t size = bytes.size();
  bytes.resize(size + growth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

// PoCL's LLVM replaces libFuzzer's handler, and an abort would then end the run without saving its input.
void keep_abort_handler() {
  static const struct sigaction fuzzers_own = [] {
    struct sigaction action{};
    sigaction(SIGABRT, nullptr, &action);
    return action;
  }();
  sigaction(SIGABRT, &fuzzers_own, nullptr);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view option = "--target=";  // libFuzzer leaves alone what starts with two dashes.
  std::string_view name;
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(option)) name = argument.substr(option.size());
  }
  try {
    chosen = &assay::fuzz::target_named(name);
  } catch (const assay::BadInput& error) {
    std::fprintf(stderr, "assay-fuzz: %s\n", error.what());
    std::exit(2);
  }
  assay::adopt_worker_environment();
  assay::fuzz::lower_limits();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  keep_abort_handler();
  chosen->run(view_of(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  if (!chosen->takes_cases) return LLVMFuzzerMutate(data, size, capacity);
  const std::string mutated = assay::fuzz::mutate_encoded_case(view_of(data, size), seed, scramble);
  if (mutated.size() > capacity) return size;
  std::ranges::copy(mutated, data);
  return mutated.size();
}
