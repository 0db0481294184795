#pragma once

namespace assay {

// From now on Ctrl-C and SIGTERM make every wait for a worker throw, so that the report can be written. If the run
// has not stopped a few seconds later, or at a second Ctrl-C, the process exits as incomplete.
void catch_interruptions();
bool is_interrupted();
// The run has stopped, and may take its time to write the report.
void acknowledge_interruption();

}  // namespace assay
