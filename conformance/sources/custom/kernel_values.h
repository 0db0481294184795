#pragma once

#include "conformance/case/values.h"

namespace assay {

// Float inputs that show one kind of slip in a kernel.
struct KernelValues {
  std::string_view name;
  Values even_inputs;
  Values odd_inputs;
};

const KernelValues& kernel_values_in_turn(int64_t index, bool has_long_axis);
// Within the domain of most functions.
const KernelValues& positive_kernel_values();

}  // namespace assay
