#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/backend/backend.h"

namespace assay::onednn {

struct Options {
  // The newest instruction set to use, such as "avx2". Empty: the best that the CPU has.
  // oneDNN fixes it for the whole process when the first backend is made.
  std::string isa;
  std::optional<int> threads;  // None: OpenMP's default, and one for a small layer.
};

// oneDNN's primitives on the CPU. Throws BadInput for an option that is wrong, or that this CPU cannot honour.
std::shared_ptr<Backend> make_backend(const Options& options);

}  // namespace assay::onednn
