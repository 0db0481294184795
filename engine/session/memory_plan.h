#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/backend/memory.h"

namespace assay {

// A tensor needs its bytes from the step that writes it to the last that reads it, both included.
struct Lifetime {
  TensorFactory* factory;
  size_t size;
  size_t first_step;
  size_t last_step;
  bool may_share = true;
};

struct MemoryPlan {
  struct Block {
    TensorFactory* factory;
    size_t size;
  };
  std::vector<Block> blocks;
  std::vector<size_t> block_of;  // By lifetime.
};

// Lets tensors of one factory whose lifetimes do not overlap share a block. They must be ordered by first step.
MemoryPlan plan_memory(std::span<const Lifetime> lifetimes);

}  // namespace assay
