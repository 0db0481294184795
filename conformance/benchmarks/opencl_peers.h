#pragma once

#include "engine/backend/backend.h"

namespace assay::benchmarks {

// Registers what `opencl` is compared with, on that backend's device: a copy of 256 MiB, and CLBlast.
void add_opencl_peers(const Backend& backend);

}  // namespace assay::benchmarks
