#include "backends/worker/process_group.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>

#include "engine/base/text.h"

namespace assay {
namespace {

struct Channel {
  Descriptor reader;
  Descriptor writer;
};

Channel make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Channel make_socket() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// The child has `streams` as its descriptors from zero up and no others, and its signals are at their defaults.
// A `group` of zero makes it the leader of a new one.
pid_t spawn(const Command& command, std::span<const int> streams, pid_t group) {
  const std::vector<char*> arguments = exec_list(command.arguments);
  const std::vector<char*> environment = exec_list(command.environment);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int next = 0;
  for (const int stream : streams) posix_spawn_file_actions_adddup2(&files, stream, next++);
  posix_spawn_file_actions_addclosefrom_np(&files, next);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawnattr_setpgroup(&attributes, group);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  pid_t child = 0;
  const int error = posix_spawn(&child, arguments.front(), &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command.arguments.front());
  return child;
}

std::string signal_text(int signal) {
  const char* name = sigabbrev_np(signal);
  return name == nullptr ? text("signal {}", signal) : text("SIG{} ({})", name, sigdescr_np(signal));
}

}  // namespace

// The watchdog is a process because nothing inside the command would do: it may be anyone's program, a thread cannot
// run in a hung Python, and PR_SET_PDEATHSIG follows the thread that spawned it and spares grandchildren.
ProcessGroup::ProcessGroup(const Command& command) {
  Channel lifeline = make_pipe();
  Channel input = make_socket();
  Channel output = make_pipe();
  Channel errors = make_pipe();
  watchdog_ = spawn({{"/bin/sh", "-c", "read -r line; kill -s KILL 0"}, {}}, std::array{lifeline.reader.number()}, 0);
  try {
    command_ =
        spawn(command, std::array{input.reader.number(), output.writer.number(), errors.writer.number()}, watchdog_);
  } catch (...) {
    kill_and_reap();
    throw;
  }
  lifeline_ = std::move(lifeline.writer);
  streams_ = {std::move(input.writer), std::move(output.reader), std::move(errors.reader)};
}

ProcessGroup::~ProcessGroup() { kill_and_reap(); }

// Nothing is reaped before this, so neither id can have passed to another process.
void ProcessGroup::kill_and_reap() const {
  kill(-watchdog_, SIGKILL);
  for (const pid_t child : {command_, watchdog_}) {
    if (child == 0) continue;
    kill(child, SIGKILL);  // It may have left the group.
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  }
}

ProcessGroup::Usage ProcessGroup::usage() const {
  const std::filesystem::path folder = text("/proc/{}", command_);
  int64_t total_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream(folder / "statm") >> total_pages >> resident_pages;
  Usage usage{.resident_bytes = resident_pages * sysconf(_SC_PAGESIZE)};
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder / "fd", error); entry != end(entry); entry.increment(error)) {
    ++usage.descriptors;
  }
  return usage;
}

std::optional<std::string> ProcessGroup::ending() const {
  siginfo_t info{};
  if (waitid(P_PID, command_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";  // SIGCHLD is being ignored.
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code != CLD_EXITED) return "was killed by " + signal_text(info.si_status);

  const int signal = info.si_status - 128;
  if (signal <= 0 || signal > SIGSYS) return text("exited with status {}", info.si_status);
  return text("exited with status {}, a shell's report of {}", info.si_status, signal_text(signal));
}

}  // namespace assay
