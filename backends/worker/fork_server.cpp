#include "backends/worker/fork_server.h"

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "backends/worker/remote_runtime.h"

namespace assay {
namespace {

// A short run is over before a server would pay.
constexpr int workers_before_server = 4;

bool send_descriptors(const Descriptor& socket, pid_t group, const std::array<int, 4>& descriptors) {
  iovec body{&group, sizeof(group)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(descriptors))> control{};
  msghdr message{.msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof(descriptors));
  std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof(descriptors));
  return TEMP_FAILURE_RETRY(sendmsg(socket.number(), &message, MSG_NOSIGNAL)) == sizeof(group);
}

}  // namespace

std::shared_ptr<ForkServer> make_fork_server() { return std::make_shared<ForkServer>(); }

bool ForkServer::is_ready(const Command& command) {
  if (!server_ && ++requests_ > workers_before_server) {
    Command serving = command;
    serving.environment.emplace_back("ASSAY_FORK_SERVER=1");
    server_ = std::make_unique<ProcessGroup>(serving);
  }
  char greeting = 0;
  is_ready_ = is_ready_ || (server_ && recv(server_->streams().input.number(), &greeting, 1, MSG_DONTWAIT) == 1);
  return is_ready_;
}

std::optional<ForkServer::Forked> ForkServer::fork(const Command& command, std::span<const int, 3> streams,
                                                   pid_t group) {
  const std::scoped_lock lock(mutex_);
  if (!is_ready(command)) return std::nullopt;
  Channel status = make_socket();
  const bool is_sent =
      send_descriptors(server_->streams().input, group, {streams[0], streams[1], streams[2], status.writer.number()});
  status.writer.close();
  pid_t process = 0;
  if (!is_sent ||
      TEMP_FAILURE_RETRY(recv(status.reader.number(), &process, sizeof(process), MSG_WAITALL)) != sizeof(process))
    return std::nullopt;
  return Forked{process, std::move(status.reader)};
}

}  // namespace assay
