#include "backends/worker/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <thread>

#include "backends/worker/stopwatch.h"

namespace assay {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds poll_interval{20};
constexpr milliseconds time_to_exit{2000};
constexpr size_t pipe_capacity = size_t{64} << 10;
constexpr size_t printed_bytes_kept = 3000;

bool is_readable(const Descriptor& stream) {
  pollfd wanted{stream.number(), POLLIN, 0};
  return poll(&wanted, 1, 0) > 0;
}

// Closes the stream at its end.
void read_some(Descriptor& stream, std::string& bytes) {
  std::array<char, pipe_capacity> chunk;
  const ssize_t count = TEMP_FAILURE_RETRY(read(stream.number(), chunk.data(), chunk.size()));
  if (count > 0) {
    bytes.append(chunk.data(), count);
  } else {
    stream.close();
  }
}

// A worker that has stopped reading is found out by its output, its exit or the deadline.
void send_some(Descriptor& stream, std::string_view& unsent) {
  const ssize_t count = send(stream.number(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) {
    unsent.remove_prefix(count);
  } else if (errno != EAGAIN && errno != EINTR) {
    stream.close();
    unsent = {};
  }
}

bool is_control(unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; }

void erase_colours(std::string& words) {
  for (size_t at = words.find("\x1b["); at != std::string::npos; at = words.find("\x1b[", at)) {
    const size_t end = words.find_first_not_of("0123456789;", at + 2);
    words.erase(at, end != std::string::npos && words[end] == 'm' ? end + 1 - at : 1);
  }
}

}  // namespace

protocol::Reply Connection::exchange(const protocol::Request& request, milliseconds deadline) {
  if (request.kind == protocol::Request::Kind::prepare) printed_.clear();
  const std::string frame = protocol::encode(request);
  Stopwatch stopwatch(process_);
  std::string_view unsent = frame;
  std::string received;
  send_some(process_.streams().input, unsent);
  try {
    for (;;) {
      const bool has_moved = transfer(unsent, received);
      // A child of the worker may hold its output open after it has died.
      const bool dead = !has_moved && has_ended() && !is_readable(process_.streams().output);
      if (stop_.stop_requested()) throw Interrupted();
      if (dead || !process_.streams().output.is_open()) throw_ending();
      if (protocol::missing_bytes(received) == 0) break;

      if (has_moved) stopwatch.reset();
      stopwatch.update();
      if (stopwatch.counted() >= deadline) {
        throw WorkerTimedOut(with_printing(text("gave no answer in {} s", deadline.count() / 1000.0)));
      }
      if (stopwatch.stopped() >= deadline) {
        throw WorkerDisturbed(WorkerDisturbed::How::stopped,
                              with_printing(text("was stopped by a signal for {} s", deadline.count() / 1000.0)));
      }
    }
    if (!unsent.empty()) throw protocol::Malformed("a reply before it had read the request");
    return protocol::decode_reply(received);
  } catch (const protocol::TooLarge& error) {
    throw HarnessError(text("Assay cannot take the worker's reply: {}", error.what()), error.tensor_types());
  } catch (const protocol::Malformed& error) {
    throw crash({text("sent {}", error.what())});
  }
}

void Connection::hang_up() {
  process_.streams().input.close();
  await_ending();
}

bool Connection::transfer(std::string_view& unsent, std::string& received) {
  auto& [input, output, errors] = process_.streams();
  std::array<pollfd, 3> waits{{
      {unsent.empty() ? -1 : input.number(), POLLOUT, 0},
      {output.number(), POLLIN, 0},
      {errors.number(), POLLIN, 0},
  }};
  if (poll(waits.data(), waits.size(), poll_interval.count()) <= 0) return false;
  if (waits[0].revents != 0) send_some(input, unsent);
  if (waits[1].revents != 0) read_some(output, received);
  if (waits[2].revents != 0) collect_printing();
  return waits[0].revents != 0 || waits[1].revents != 0;
}

void Connection::collect_printing() {
  if (!is_readable(process_.streams().errors)) return;
  read_some(process_.streams().errors, printed_);
  if (printed_.size() > printed_bytes_kept) printed_.replace(0, printed_.size() - printed_bytes_kept, "...");
}

ProcessGroup::Ending Connection::await_ending() {
  for (Stopwatch stopwatch(process_); stopwatch.counted() + stopwatch.stopped() < time_to_exit; stopwatch.update()) {
    if (const std::optional<ProcessGroup::Ending> ending = process_.ending()) return *ending;
    collect_printing();
    std::this_thread::sleep_for(milliseconds(1));
  }
  return {"closed its output"};
}

void Connection::throw_ending() {
  const ProcessGroup::Ending ending = await_ending();
  if (ending.is_from_outside) throw WorkerDisturbed(WorkerDisturbed::How::killed, with_printing(ending.words));
  throw crash(ending);
}

// The last line printed tells one abort or exit from another. Before a fault of the processor it is just whatever came
// last. Python's own report of a signal, which follows that line, is the same for every abort.
WorkerCrashed Connection::crash(const ProcessGroup::Ending& ending) {
  std::string words = ending.is_deliberate ? printed() : "";
  words = words.substr(0, words.find("Fatal Python error"));
  words.erase(words.find_last_not_of('\n') + 1);
  const std::string last_line = words.empty() ? "" : '\n' + words.substr(words.rfind('\n') + 1);
  return {with_printing(ending.words), text("the worker {}{}", ending.words, last_line)};
}

std::string Connection::printed() {
  collect_printing();
  erase_colours(printed_);
  std::erase_if(printed_, is_control);
  printed_.erase(printed_.find_last_not_of(" \t\n") + 1);
  return protocol::as_utf8(printed_);
}

std::string Connection::with_printing(std::string_view event) {
  const std::string words = printed();
  return words.empty() ? text("the worker {}", event) : text("the worker {}; it last printed:\n{}", event, words);
}

}  // namespace assay
