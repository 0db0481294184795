#include "backends/opencl/device/program.h"

#include "engine/base/text.h"

namespace assay::opencl {
namespace {

// The macros that types.cl reads.
std::string type_options(DType dtype) {
  if (is_float(dtype)) return text(" -D IS_FLOAT -D TYPE_{}", dtype);
  const size_t size = size_of(dtype);
  const std::string_view name = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
  const bool is_signed = is_signed_integer(dtype);
  return text(" -D INTEGER={}{} -D IS_SIGNED={:d} -D BITS={}", is_signed ? "" : "u", name, is_signed, 8 * size);
}

}  // namespace

std::string line_mark(std::string_view file) {
  std::string name;
  for (const char letter : file) name += letter == '"' || letter == '\\' || letter == '\n' ? '_' : letter;
  return text("#line 1 \"{}\"\n", name);
}

std::string source_of(const Program& program) {
  if (program.is_users()) return program.users_source;
  std::vector<std::string_view> files{"arguments.h", "walk.cl"};
  if (program.dtype) files.insert(files.end(), {"types.cl", "activation.cl"});
  files.insert(files.end(), program.files.begin(), program.files.end());

  std::string source;
  for (const std::string_view file : files) source += embedded_source(file);
  return source;
}

std::string build_options(const Program& program, const DeviceTraits& device) {
  std::string options =
      program.is_users() ? "-cl-kernel-arg-info" : text("-cl-std=CL1.2 -D GROUP_SIDE={}", device.group_side);
  if (!program.users_options.empty()) options += " " + program.users_options;
  // The check for uninitialised values needs unoptimised code, in which an inline function would have no definition.
  if (device.is_simulator) options += " -cl-opt-disable -Dinline=";
  // A user's kernel must compute as it will where it is deployed.
  if (device.rounds_division_correctly && !program.is_users()) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (device.is_gpu && !program.is_users()) options += " -D IS_GPU";
  if (program.item_side > 0) options += text(" -D ITEM_SIDE={}", program.item_side);
  if (program.dtype) options += type_options(*program.dtype);
  return options;
}

}  // namespace assay::opencl
