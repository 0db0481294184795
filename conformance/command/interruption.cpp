#include "conformance/command/interruption.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "backends/worker/remote_runtime.h"
#include "conformance/command/exit_status.h"

namespace assay {
namespace {

// The oracle cannot be stopped, and may take minutes over a whole model.
constexpr unsigned seconds_to_stop = 5;

std::atomic<bool> interrupted;

// The files of a run are valid at every moment, and the workers end with this process.
void leave_at_once(int /*signal*/) {
  constexpr std::string_view message = "\nassay: interrupted; the report is partial, and --resume completes it\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitStatus::incomplete));
}

void interrupt(int signal) {
  if (interrupted.exchange(true) && signal == SIGINT) leave_at_once(signal);
  abandon_workers();
  alarm(seconds_to_stop);
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM}) handle(signal, interrupt);
  handle(SIGALRM, leave_at_once);
  // Past `ulimit -f` a write then fails as on a full disk.
  handle(SIGXFSZ, [](int /*signal*/) {});
}

bool is_interrupted() { return interrupted; }
void acknowledge_interruption() { alarm(0); }

}  // namespace assay
