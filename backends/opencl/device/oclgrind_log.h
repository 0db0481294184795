#pragma once

#include <string_view>

namespace assay::opencl {

// Throws MemoryFault for the gravest report in a log that is not empty, with the lines of `source` that it names.
// DeviceError if none is about memory: Oclgrind itself has then given up.
[[noreturn]] void throw_oclgrind_report(std::string_view log, std::string_view source);

}  // namespace assay::opencl
