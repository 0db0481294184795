#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/text.h"

namespace assay::fuzz {

// Takes any bytes. It returns if Assay deals with them properly, a refusal included; whatever it throws is a defect.
struct Target {
  std::string_view name;
  void (*run)(std::string_view bytes);
  bool takes_cases = false;  // Its inputs are cases, which are mutated as such; see models/encoding.h.
};

const std::vector<Target>& targets();
// BadInput lists the names.
const Target& target_named(std::string_view name);

// Low enough for every input to be quick, so that the refusals are fuzzed too.
void lower_limits();

template <class... Args>
void ensure(bool holds, Format<Args...> format, const Args&... args) {
  if (!holds) throw std::logic_error(text<Args...>(format, args...));
}

void fuzz_validators(std::string_view bytes);
void fuzz_graphs(std::string_view bytes);
void fuzz_readers(std::string_view bytes);
void fuzz_layer_files(std::string_view bytes);
void fuzz_protocol(std::string_view bytes);
void fuzz_reports(std::string_view bytes);

// For `reports`, a run is its report.json and its results.jsonl, each followed by this.
inline constexpr char file_separator = '\f';

}  // namespace assay::fuzz
