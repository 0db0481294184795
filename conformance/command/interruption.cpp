#include "conformance/command/interruption.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "conformance/command/exit_status.h"

namespace assay {
namespace {

// The oracle cannot be stopped, and may take minutes over a whole model.
constexpr unsigned seconds_to_stop = 5;

std::atomic<bool> interrupted;
// A signal handler may not request a stop itself, but it may post a semaphore, which wakes a thread that does.
sem_t signalled;

// The files of a run are valid at every moment, and the workers end with this process.
void leave_at_once(int /*signal*/) {
  constexpr std::string_view message = "\nassay: interrupted; the report is partial, and --resume completes it\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitStatus::incomplete));
}

void interrupt(int signal) {
  if (interrupted.exchange(true) && signal == SIGINT) leave_at_once(signal);
  sem_post(&signalled);
  alarm(seconds_to_stop);
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

Interruption::Interruption() {
  sem_init(&signalled, 0, 0);
  listener_ = std::jthread([this] {
    TEMP_FAILURE_RETRY(sem_wait(&signalled));
    stop_.request_stop();
  });
  for (const int signal : {SIGINT, SIGTERM}) handle(signal, interrupt);
  handle(SIGALRM, leave_at_once);
  // Past `ulimit -f` a write then fails as on a full disk.
  handle(SIGXFSZ, [](int /*signal*/) {});
}

Interruption::~Interruption() { sem_post(&signalled); }

void Interruption::acknowledge() { alarm(0); }

}  // namespace assay
