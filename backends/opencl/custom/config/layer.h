#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/op/attribute.h"
#include "engine/tensor/permutation.h"

// A user's OpenCL kernels and how to call them: what a configuration file says, or a C++ program in its place.
// docs/custom-layers.md describes each field under the name of its XML attribute.
namespace assay::custom {

// MVCL binds arguments by name and splits batches. SimpleGPU binds by position and predefines macros.
enum class Dialect { mvcl, simple_gpu };
inline constexpr std::array<std::string_view, 2> dialect_names{"MVCL", "SimpleGPU"};

// The order of a tensor in memory, outermost first.
enum class TensorFormat { bfyx, byxf, any, fyx, yxf, bf, yxfb, fyxb };
inline constexpr std::array<std::string_view, 8> format_names{"BFYX", "BYXF", "ANY",  "FYX",
                                                              "YXF",  "BF",   "YXFB", "FYXB"};
std::string_view printable(TensorFormat format);
// None if a tensor of that rank cannot have it. ANY gives the logical order.
std::optional<Permutation> order_of(TensorFormat format, size_t rank);

struct TensorPort {
  bool is_output = false;
  size_t index = 0;

  auto operator<=>(const TensorPort&) const = default;
};
std::string printable(TensorPort port);

// One argument of a kernel function.
struct Binding {
  enum class Kind { input, output, input_buffer, output_buffer, internal, data, local_data, int_scalar, float_scalar };

  Kind kind = Kind::input;
  std::string name;            // Of the argument, in MVCL.
  std::optional<size_t> port;  // Of a tensor; a buffer's id; for a scalar, its tensor or its item in a list.
  TensorFormat format = TensorFormat::bfyx;
  std::string source;  // Of data and scalars.
  TensorPort dim;      // The tensor whose extents `size` uses.
  std::string size;
  int line = 0;

  bool is_tensor() const { return kind == Kind::input || kind == Kind::output; }
  bool is_scalar() const { return kind == Kind::int_scalar || kind == Kind::float_scalar; }
  TensorPort tensor() const { return {kind == Kind::output, port.value_or(0)}; }
};
inline constexpr std::array<std::string_view, 9> kind_names{
    "input", "output", "input_buffer", "output_buffer", "internal", "data", "local_data", "int", "float"};

struct Source {
  std::filesystem::path path;
  std::optional<std::string> text;  // Without it, the file is read when the kernel is first needed.
  int line = 0;
};

struct Define {
  std::string name;
  std::string parameter;
  std::string type;
  std::string fallback;
};

struct WorkSizes {
  TensorPort dim{.is_output = true};
  std::string global;  // Empty: one work-item for each element of output 0.
  std::string local;   // Empty: the driver chooses.
  int line = 0;
};

struct Stage {
  std::string entry;
  std::vector<Source> sources;
  std::vector<Binding> bindings;  // In SimpleGPU, in the order of the arguments.
  WorkSizes work;
  std::vector<Define> defines;
  std::string compiler_options;
  int line = 0;
};

struct Layer {
  std::string name;
  Dialect dialect = Dialect::mvcl;
  std::map<std::string, std::string> where;
  std::vector<Stage> stages;  // In the order in which they run.
  std::string file;           // With the lines, only for messages.
  int line = 0;

  bool serves(std::string_view type) const;
  // "layers.xml:12", or the layer's name if it comes from no file.
  std::string place(int at) const;
  // The format of each input and output that a stage binds.
  std::map<TensorPort, TensorFormat> formats() const;
};
using Layers = std::vector<Layer>;

// Checks all that can be known without a node or the kernels. BadInput names the place and the attribute.
void validate(const Layer& layer);

}  // namespace assay::custom
