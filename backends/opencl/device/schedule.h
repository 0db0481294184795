#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "backends/opencl/device/program.h"
#include "backends/opencl/kernels/arguments.h"
#include "engine/tensor/tensor.h"

namespace assay::opencl {

// One argument of a kernel function. A buffer that is absent or empty arrives as a null pointer.
struct Argument {
  enum class Kind { none, input, output, scratch, constant, local, value, repetition };

  Kind kind = Kind::none;
  size_t index = 0;
  std::vector<std::byte> bytes;
};

inline Argument no_buffer() { return {}; }
inline Argument input(size_t port) { return {Argument::Kind::input, port}; }
inline Argument output(size_t port = 0) { return {Argument::Kind::output, port}; }
inline Argument local_memory(size_t byte_size) { return {Argument::Kind::local, byte_size}; }
// An int that counts a launch's repetitions from 0.
inline Argument repetition() { return {Argument::Kind::repetition}; }

// An int, a float or a struct from kernels/arguments.h.
template <class Value>
Argument value(const Value& plain) {
  static_assert(std::is_trivially_copyable_v<Value> && alignof(Value) == 4);
  const auto bytes = std::as_bytes(std::span(&plain, 1));
  return {Argument::Kind::value, 0, {bytes.begin(), bytes.end()}};
}

struct Launch {
  Program program;
  std::string entry;
  std::vector<Argument> arguments;
  int64_t items = 0;  // Rounded up to whole groups, so the kernel must ignore the rest.
  // The same for every launch of an entry, since PoCL compiles it again for each size.
  int64_t group_size = GROUP_SIZE;
  int repetitions = 1;
  // A custom layer's sizes, in place of `items` and `group_size`. Without local ones, the driver chooses.
  Ints global;
  Ints local;
};

// How a layer runs, as plain data: making one needs no device.
struct Schedule {
  std::string implementation;
  std::vector<Launch> launches;  // Each ends before the next starts.
  std::vector<size_t> scratch_sizes;
  std::vector<Tensor> constants;
  bool guards_scratch = false;

  Argument constant(Tensor values) {
    constants.push_back(std::move(values));
    return {Argument::Kind::constant, constants.size() - 1};
  }

  // A buffer of the layer's own. What it holds when a run starts is undefined.
  Argument scratch(size_t byte_size) {
    scratch_sizes.push_back(byte_size);
    return {Argument::Kind::scratch, scratch_sizes.size() - 1};
  }
};

}  // namespace assay::opencl
