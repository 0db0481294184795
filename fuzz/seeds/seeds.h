#pragma once

#include <functional>
#include <string_view>

// The inputs that fuzzing starts from.
namespace assay::fuzz {

using SeedSink = std::function<void(std::string_view target, std::string_view bytes)>;

// From the small ones among so many cases of each suite and operator.
void sow_generated_cases(int cases, const SeedSink& sow);
// What Assay reads but no generator makes: other encodings, layer files, replies and reports.
void sow_other_forms(const SeedSink& sow);
// A part of those.
void sow_reports(const SeedSink& sow);

}  // namespace assay::fuzz
