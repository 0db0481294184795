#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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

// A message that may well follow the protocol, but is past one of Assay's limits.
class TooLarge : public Malformed {
 public:
  explicit TooLarge(const std::string& message, std::optional<std::vector<TensorType>> tensor_types = std::nullopt)
      : Malformed(message), tensor_types_(std::move(tensor_types)) {}

  // Of its tensors, if its header could be read and lists some.
  const std::optional<std::vector<TensorType>>& tensor_types() const { return tensor_types_; }

 private:
  std::optional<std::vector<TensorType>> tensor_types_;
};

struct Request {
  enum class Kind { hello, prepare, run, release };

  Kind kind = Kind::hello;
  uint64_t model_id = 0;  // Chosen by the sender of `prepare`.
  std::string_view onnx_model;
  std::vector<Tensor> inputs;
  std::byte poison{};
  std::map<std::string, int64_t> limits;            // With hello.
  std::optional<std::vector<std::string>> encoded;  // With run, in place of `inputs`: see PreparedModel::run_encoded.
  std::vector<std::string> switches_off;            // With prepare.
};

struct Reply {
  // Decoded, it is Unsupported, DeclinedAtRun, InvalidGraph, MemoryFault, BadKernel, HarnessError or DeviceError.
  std::exception_ptr error;
  std::optional<RuntimeInfo> info;           // To hello.
  std::vector<std::string> implementations;  // To prepare.
  std::vector<Tensor> outputs;               // To run.
  std::vector<std::string> encoded;          // To a run with encoded values.
};

// How many bytes are sure to follow `received`, the start of a frame; zero once it is whole.
// Throws Malformed as soon as they cannot be one frame, and TooLarge after the header of one that is past the limit.
size_t missing_bytes(std::string_view received);

// A request past the limits is Unsupported, and a reply a HarnessError.
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// Both throw Malformed and nothing else. Request::onnx_model points into `frame`.
Request decode_request(std::string_view frame);
Reply decode_reply(std::string_view frame);

// Replaces what is not valid UTF-8, so that a worker's words can go into any report.
std::string as_utf8(std::string_view bytes);

}  // namespace assay::protocol
