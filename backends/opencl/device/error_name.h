#pragma once

#include <string>

namespace assay::opencl {

// Such as "CL_INVALID_WORK_GROUP_SIZE (-54)". Only the number for a vendor's own code.
std::string error_name(int status);

}  // namespace assay::opencl
