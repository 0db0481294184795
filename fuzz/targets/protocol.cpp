// Any bytes from the other side are a message or Malformed, however they arrive, and a message survives encoding.
#include "backends/worker/protocol.h"

#include "fuzz/target.h"

namespace assay::fuzz {
namespace {

// Mutations would nearly always break the sizes in a frame, so any other input is a header, a line end and a payload.
std::string frame_from(std::string_view bytes) {
  if (bytes.starts_with("AS")) return std::string(bytes);
  const std::string_view header = bytes.substr(0, bytes.find('\n'));
  const std::string_view payload = bytes.substr(std::min(header.size() + 1, bytes.size()));
  const auto header_size = static_cast<uint32_t>(header.size());
  const uint64_t payload_size = payload.size();
  return std::string("ASAY")
      .append(reinterpret_cast<const char*>(&header_size), sizeof header_size)
      .append(reinterpret_cast<const char*>(&payload_size), sizeof payload_size)
      .append(header)
      .append(payload);
}

template <class Message>
void check_message(std::string_view frame, Message (*decode)(std::string_view)) {
  Message message;
  try {
    message = decode(frame);
  } catch (const protocol::Malformed&) {
    return;
  }
  const std::string encoded = protocol::encode(message);
  ensure(protocol::encode(decode(encoded)) == encoded, "a message changes on its way");
  for (size_t received = 0; received < frame.size();) {
    const size_t missing = protocol::missing_bytes(frame.substr(0, received));
    ensure(missing > 0 && missing <= frame.size() - received, "a reader would stop early, or wait for ever");
    received += (missing + 1) / 2;
  }
}

}  // namespace

void fuzz_protocol(std::string_view bytes) {
  const std::string frame = frame_from(bytes);
  check_message(frame, protocol::decode_request);
  check_message(frame, protocol::decode_reply);
  const std::string printed = protocol::as_utf8(bytes);
  ensure(protocol::as_utf8(printed) == printed, "what a worker printed is still not UTF-8");
}

}  // namespace assay::fuzz
