#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "backends/onednn/library.h"
#include "backends/onednn/program/view.h"

// A planned layer, as data: primitive descriptors and the memory that they work on. Nothing in it is allocated.
namespace assay::onednn {

struct Storage {
  enum class Kind { input, output, temporary, literal };
  Kind kind;
  size_t bytes = 0;
  size_t port = 0;              // Of an input or output.
  std::optional<Tensor> value;  // Of a literal or a constant input.
};

// A tensor in any of oneDNN's formats. Offsets are in bytes.
struct Memory {
  size_t storage = 0;
  Desc desc;
  int64_t offset = 0;
  Counters advance{};
};

struct Argument {
  int role;  // DNNL_ARG_...
  Memory memory;
};

struct Step {
  dnnl::primitive_desc_base primitive;
  std::vector<Argument> reads;
  std::vector<Argument> writes;
};

// Calls `pass` once for each pass through a loop. `control` holds this run's values of the loop's control input.
using Pass = std::function<void(const Counters&)>;
using Schedule = std::function<void(const Ints& control, const Pass& pass)>;

struct Loop {
  Schedule schedule;
  std::optional<View> control;
  size_t first_local = 0;  // Storages from this one on were made inside the loop, and carry nothing between passes.
};

struct Block {
  std::optional<Loop> loop;  // None: the steps run once.
  std::vector<Step> steps;
};

struct Listing {
  std::vector<Storage> storages;
  std::vector<Block> blocks;
};

}  // namespace assay::onednn
