#pragma once

#include "conformance/audit/fault.h"
#include "conformance/oracle/judge.h"
#include "conformance/trial/target.h"

namespace assay::audit {

// A runtime with this fault, in this process: the engine with its passes off and the reference's kernels, or for a
// source edit the `opencl` backend. The fault must outlive it.
std::unique_ptr<Runtime> open_planted(const Fault& fault);
// The same as a target, in a worker if the fault needs one. BadInput if it lacks its device.
Target open_planted_target(const Fault& fault);

// False only if the planted runtime is the correct one on this case.
bool reaches(const Fault& fault, const Judge& judge);

}  // namespace assay::audit
