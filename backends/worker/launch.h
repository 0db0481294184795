#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "backends/worker/spec.h"

// What a worker is started with.
namespace assay {

struct Command {
  std::vector<std::string> arguments;    // The first is the program's path.
  std::vector<std::string> environment;  // As NAME=value.
};

// Assay's data files, found from the running program, so that a build folder or an installation can be moved.
std::filesystem::path shared_folder();

// The SPEC's own command, or the `assay-worker` that lies beside the running program.
Command worker_command(const BackendSpec& spec);

// Gives this process the environment of a worker. Variables that the user has set are kept.
void adopt_worker_environment();

// Replaces this process with the Python worker. Throws BadInput if there is no python3.
[[noreturn]] void become_python_worker(const BackendSpec& spec);

// A null-terminated list that points into `words`, as exec takes it.
std::vector<char*> exec_list(const std::vector<std::string>& words);

}  // namespace assay
