#include "backends/worker/launch.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "backends/worker/spec_forms.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay {
namespace {

struct Variable {
  const char* name;
  const char* value;
};

constexpr std::array worker_variables{
    // PoCL would otherwise hide every integer division by zero in the process.
    Variable{"POCL_SIGFPE_HANDLER", "0"},
    // It would also compile each kernel again for each local size.
    Variable{"POCL_WORK_GROUP_SPECIALIZATION", "0"},
    // Workers share the cores, so an idle thread must not spin.
    Variable{"OMP_WAIT_POLICY", "passive"},
    Variable{"OPENBLAS_THREAD_TIMEOUT", "4"},
    // ONNX Runtime would report to its maker on the models that it is given.
    Variable{"ORT_DISABLE_TELEMETRY", "1"},
};

std::filesystem::path program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::vector<std::string> worker_environment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  for (const auto& [name, value] : worker_variables) {
    if (std::getenv(name) == nullptr) environment.push_back(text("{}={}", name, value));
  }
  return environment;
}

}  // namespace

std::filesystem::path shared_folder() { return program_folder().parent_path() / "share/assay"; }

Command worker_command(const BackendSpec& spec) {
  if (is_hosted_by(spec, SpecForm::Host::command)) return {{"/bin/sh", "-c", spec.argument}, worker_environment()};
  return {{program_folder() / "assay-worker", spec.typed}, worker_environment()};
}

void adopt_worker_environment() {
  for (const auto& [name, value] : worker_variables) setenv(name, value, /*replace=*/0);
}

void become_python_worker(const BackendSpec& spec) {
  const std::filesystem::path program = shared_folder() / "python";
  // Unbuffered, so that what a backend prints just before it crashes is not lost; and leaving no bytecode about.
  std::vector<std::string> arguments{"python3", "-u", "-B", program, spec.name, spec.argument};
  for (const auto& [key, value] : spec.options) arguments.push_back(text("{}={}", key, value));
  execvp(arguments.front().c_str(), exec_list(arguments).data());
  throw BadInput(
      text("cannot run python3: {}; install Python and put it on PATH", std::generic_category().message(errno)));
}

std::vector<char*> exec_list(const std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (const std::string& word : words) list.push_back(const_cast<char*>(word.c_str()));
  list.push_back(nullptr);
  return list;
}

}  // namespace assay
