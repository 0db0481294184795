#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backend/runtime.h"
#include "engine/base/error.h"

// Messages to and from a worker, and their bytes. docs/worker-protocol.md is the specification.
namespace assay::protocol {

inline constexpr int version = 1;
inline constexpr uint64_t max_header_size = uint64_t{1} << 24;

// Bytes that break the protocol.
class Malformed : public Error {
 public:
  using Error::Error;
};

struct Request {
  enum class Kind { hello, prepare, run, release };

  Kind kind = Kind::hello;
  uint64_t model_id = 0;  // Chosen by the sender of `prepare`.
  std::string_view onnx_model;
  std::vector<Tensor> inputs;
  std::byte poison{};
  std::map<std::string, int64_t> limits;  // With hello: those that the user has changed.
};

struct Reply {
  // Decoded, it is Unsupported, InvalidGraph, MemoryFault or DeviceError.
  std::exception_ptr error;
  std::optional<RuntimeInfo> info;           // To hello.
  std::vector<std::string> implementations;  // To prepare.
  std::vector<Tensor> outputs;               // To run.
};

// How many bytes are sure to follow `received`, the start of a frame; zero once it is whole.
// Throws Malformed as soon as they cannot be one frame within the limits.
size_t missing_bytes(std::string_view received);

// A message past the limits is Unsupported.
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// Both throw Malformed and nothing else. Request::onnx_model points into `frame`.
Request decode_request(std::string_view frame);
Reply decode_reply(std::string_view frame);

// Replaces what is not valid UTF-8, so that a worker's words can go into any report.
std::string as_utf8(std::string_view bytes);

}  // namespace assay::protocol
