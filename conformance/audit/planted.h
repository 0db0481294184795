#pragma once

#include "conformance/audit/fault.h"
#include "conformance/execute/target.h"
#include "conformance/oracle/expected_case.h"
#include "conformance/runner/runtime_source.h"

namespace assay::audit {

// A runtime with this fault, in this process: the engine with its passes off and the reference's kernels, or for a
// source edit the `opencl` backend. Its kernels compute at that grade. The fault must outlive it.
std::unique_ptr<Runtime> open_planted(const Fault& fault, reports::Grade grade = reports::Grade::standard);
// The same to be checked, in a worker if the fault needs one. Opening it is BadInput if it lacks its device.
RuntimeSource planted_source(const Fault& fault);
Target open_planted_target(const Fault& fault);

// False only if the planted runtime is the correct one on this case.
bool reaches(const Fault& fault, const ExpectedCase& expected_case);

}  // namespace assay::audit
