#include "conformance/sources/models/variations.h"

#include "conformance/case/random.h"
#include "conformance/generate/patterns/miniature.h"
#include "conformance/generate/patterns/near_misses.h"

namespace assay {
namespace {

constexpr uint64_t most_variation_attempts = 16;

// Null if the change that is drawn gives nothing that can be judged.
std::unique_ptr<ExpectedCase> draw_variation(const Case& miniature, uint64_t seed) {
  std::optional<Case> changed;
  try {
    Draw::run(seed, [&](Draw& draw) {
      const NearMiss miss = draw.one_of(near_misses_of(miniature));
      changed = apply_near_miss(miniature, miss, draw);
      if (changed) changed->variant = miss.kind;
    });
    auto expected_case = changed ? std::make_unique<ExpectedCase>(std::move(*changed)) : nullptr;
    return expected_case && expected_case->graph() != nullptr ? std::move(expected_case) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

std::unique_ptr<ExpectedCase> open_variation(Case miniature, uint64_t seed, bool is_changed) {
  for (uint64_t attempt = 0; is_changed && !miniature.unreadable && attempt < most_variation_attempts; ++attempt) {
    if (auto varied = draw_variation(miniature, mix(seed, attempt))) return varied;
  }
  try {
    return std::make_unique<ExpectedCase>(miniature);
  } catch (const Error& error) {
    miniature.unreadable = text("it has no miniature: {}", error.what());
    return std::make_unique<ExpectedCase>(std::move(miniature));
  }
}

}  // namespace

std::vector<PendingCase> variations_of(const Case& group, const std::string& path, uint64_t seed, int64_t count) {
  const auto miniature = std::make_shared<Case>(Case{.dtype = group.dtype, .unreadable = group.unreadable});
  try {
    if (!group.unreadable) *miniature = miniature_of(group);
  } catch (const Error& error) {
    miniature->unreadable = text("it has no miniature: {}", error.what());
  }
  miniature->suite = reports::variation_suite;
  miniature->op.clear();

  std::vector<PendingCase> variations;
  for (int64_t index = 0; index < count; ++index) {
    const std::string id = text("{}~{}", group.id, index);
    const auto open = [=, case_seed = mix(seed, id.substr(path.size()))] {
      Case named = *miniature;
      named.id = id;
      return open_variation(std::move(named), case_seed, index > 0);
    };
    variations.push_back({id, open, true, path});
  }
  return variations;
}

}  // namespace assay
