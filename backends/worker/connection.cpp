#include "backends/worker/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "backends/worker/remote_runtime.h"

namespace assay {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds poll_interval{20};
constexpr milliseconds time_to_exit{2000};
constexpr size_t pipe_capacity = size_t{64} << 10;
constexpr size_t printed_bytes_kept = 3000;

std::atomic<bool> are_abandoned;

milliseconds since(Clock::time_point start) { return std::chrono::duration_cast<milliseconds>(Clock::now() - start); }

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

}  // namespace

void abandon_workers() { are_abandoned = true; }

protocol::Reply Connection::exchange(const protocol::Request& request, milliseconds deadline) {
  if (request.kind == protocol::Request::Kind::prepare) printed_.clear();
  const std::string frame = protocol::encode(request);
  const Clock::time_point start = Clock::now();
  std::string_view unsent = frame;
  std::string received;
  send_some(process_.streams().input, unsent);
  try {
    for (bool whole = false; !whole;) {
      // A child of the worker may hold its output open after it has died.
      const bool dead = !transfer(unsent, received) && has_ended() && !is_readable(process_.streams().output);
      if (are_abandoned) throw WorkerLost("interrupted");
      if (dead || !process_.streams().output.is_open()) throw WorkerCrashed(with_printing(await_ending()));
      whole = protocol::missing_bytes(received) == 0;
      if (!whole && since(start) >= deadline) {
        throw WorkerTimedOut(with_printing(text("gave no answer in {} s", deadline.count() / 1000.0)));
      }
    }
    if (!unsent.empty()) throw protocol::Malformed("a reply before it had read the request");
    return protocol::decode_reply(received);
  } catch (const protocol::Malformed& error) {
    throw WorkerCrashed(with_printing(text("sent {}", error.what())));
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

std::string Connection::await_ending() {
  for (const Clock::time_point start = Clock::now(); since(start) < time_to_exit;) {
    if (const std::optional<std::string> ending = process_.ending()) return *ending;
    collect_printing();
    std::this_thread::sleep_for(milliseconds(1));
  }
  return "closed its output";
}

std::string Connection::printed() {
  collect_printing();
  std::erase_if(printed_, is_control);
  printed_.erase(printed_.find_last_not_of(" \t\n") + 1);
  return protocol::as_utf8(printed_);
}

std::string Connection::with_printing(std::string_view event) {
  const std::string words = printed();
  return words.empty() ? text("the worker {}", event) : text("the worker {}; it last printed:\n{}", event, words);
}

}  // namespace assay
