#pragma once

#include "conformance/runner/output_folder.h"

namespace assay {

// A finding's repro.py, which prints expected against actual and exits with 1 while the bug is there. A small case is
// written out in the script. For a larger one the script reads the test folder, and further files hold the tolerances.
// For a runtime that has no Python interface, such as a plug-in, the script can only call Assay.
FileContents repro_files(const reports::BackendReport& backend, const reports::Finding& finding, const Case& repro);

}  // namespace assay
