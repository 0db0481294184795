#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tensor/permutation.h"

namespace assay {

struct SessionOptions {
  // By default a backend's own kernel runs an LSTM, and the engine lowers those that it refuses.
  enum class Lstm { automatic, fused, lowered };
  Lstm lstm = Lstm::automatic;
  std::optional<Layout> layout;  // In place of each backend's preferred one.

  bool fold_constants = true;
  bool remove_dead_layers = true;
  bool fuse = true;
  bool infer_layouts = true;
  bool import_memory = true;
  bool reuse_memory = true;

  // Gives each layer to a seeded random backend among those that support it, in place of the first.
  std::optional<uint64_t> placement_seed;

  // Poisons each kernel's outputs, surrounds its buffers with guard bytes, and compares its inputs afterwards.
  bool guard = false;

  // Takes one `key=value` of a backend's SPEC. False if the key is not a session's; BadInput for a bad value.
  bool set(std::string_view key, std::string_view value);
  static std::vector<std::string> keys();
};

}  // namespace assay
