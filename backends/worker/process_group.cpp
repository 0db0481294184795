#include "backends/worker/process_group.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

#include "backends/worker/fork_server.h"
#include "engine/base/text.h"

namespace assay {
namespace {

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

bool comes_from_outside(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT ||
         signal == SIGXCPU;
}

// `status` is the exit status, or the signal negated.
ProcessGroup::Ending ending_by(int status) {
  if (status < 0) return {"was killed by " + signal_text(-status), comes_from_outside(-status), -status == SIGABRT};
  const int signal = status - 128;
  if (signal <= 0 || signal > SIGSYS) return {text("exited with status {}", status)};
  return {text("exited with status {}, a shell's report of {}", status, signal_text(signal)),
          comes_from_outside(signal), signal == SIGABRT};
}

struct TaskStatus {
  char state = '?';
  int64_t clock_ticks = 0;  // Of processor time, with that of the children it has waited for.
};

// The format is in proc(5). A task may end at any moment, which leaves the defaults.
TaskStatus read_task_status(const std::filesystem::path& folder) {
  constexpr int fields_before_times = 10;
  constexpr int time_fields = 4;
  std::string line;
  std::getline(std::ifstream(folder / "stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  TaskStatus status;
  fields >> status.state;
  int64_t number = 0;
  for (int i = 0; i < fields_before_times + time_fields && fields >> number; ++i) {
    if (i >= fields_before_times) status.clock_ticks += number;
  }
  return status;
}

}  // namespace

// The watchdog is a process because nothing inside the command would do: it may be anyone's program, a thread cannot
// run in a hung Python, and PR_SET_PDEATHSIG follows the thread that spawned it and spares grandchildren.
ProcessGroup::ProcessGroup(const Command& command, ForkServer* server) {
  Channel lifeline = make_pipe();
  Channel input = make_socket();
  Channel output = make_pipe();
  Channel errors = make_pipe();
  watchdog_ = spawn({{"/bin/sh", "-c", "read -r line; kill -s KILL 0"}, {}}, std::array{lifeline.reader.number()}, 0);
  try {
    const std::array streams{input.reader.number(), output.writer.number(), errors.writer.number()};
    std::optional<ForkServer::Forked> forked =
        server != nullptr ? server->fork(command, streams, watchdog_) : std::nullopt;
    command_ = forked ? forked->process : spawn(command, streams, watchdog_);
    if (forked) fork_status_ = std::move(forked->status);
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
    if (child == watchdog_ || !fork_status_.is_open()) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  }
  if (!fork_status_.is_open()) return;
  // The server reaps a forked command, and then closes its end.
  shutdown(fork_status_.number(), SHUT_WR);
  std::array<int, 2> unread{};
  TEMP_FAILURE_RETRY(recv(fork_status_.number(), unread.data(), sizeof(unread), MSG_WAITALL));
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

ProcessGroup::Activity ProcessGroup::activity() const {
  Activity activity;
  int64_t clock_ticks = 0;
  for (std::vector<pid_t> unread{command_}; !unread.empty();) {
    const std::filesystem::path folder = text("/proc/{}", unread.back());
    unread.pop_back();
    const TaskStatus process = read_task_status(folder);
    clock_ticks += process.clock_ticks;
    if (process.state == 'T') activity.is_stopped = true;
    std::error_code error;
    for (std::filesystem::directory_iterator task(folder / "task", error); task != end(task); task.increment(error)) {
      if (read_task_status(task->path()).state == 'R') activity.wants_a_core = true;
      std::ifstream children(task->path() / "children");
      for (pid_t child = 0; children >> child;) unread.push_back(child);
    }
  }
  activity.processor_time = std::chrono::milliseconds(std::chrono::seconds(clock_ticks)) / sysconf(_SC_CLK_TCK);
  return activity;
}

std::optional<ProcessGroup::Ending> ProcessGroup::ending() const {
  if (fork_status_.is_open()) {
    int status = 0;
    const ssize_t size = recv(fork_status_.number(), &status, sizeof(status), MSG_PEEK | MSG_DONTWAIT);
    if (size < 0) return std::nullopt;
    return ending_by(size == sizeof(status) ? status : -SIGKILL);  // Without a status, the server was killed.
  }
  siginfo_t info{};
  // This fails if SIGCHLD is being ignored.
  if (waitid(P_PID, command_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return Ending{"ended"};
  if (info.si_pid == 0) return std::nullopt;
  return ending_by(info.si_code == CLD_EXITED ? info.si_status : -info.si_status);
}

}  // namespace assay
