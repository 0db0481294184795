#include "backends/worker/protocol.h"

#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "engine/base/limits.h"

#include "engine/backend/custom_host.h"

namespace assay::protocol {
namespace {

using nlohmann::json;

constexpr std::string_view magic = "ASAY";
constexpr std::array<std::string_view, 4> request_names{"hello", "prepare", "run", "release"};

struct Prefix {
  std::array<char, 4> magic;
  uint32_t header_size;
  uint64_t payload_size;
};
static_assert(sizeof(Prefix) == 16 && std::endian::native == std::endian::little, "frames are copied as they lie");

std::string_view name_of(Request::Kind kind) { return request_names.at(static_cast<size_t>(kind)); }

// The member of an enumeration that is numbered from zero to `last`.
template <class Enum>
Enum member_named(const json& name, Enum last) {
  const auto& word = name.get_ref<const std::string&>();
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (name_of(static_cast<Enum>(i)) == word) return static_cast<Enum>(i);
  }
  throw Malformed(text("the unknown word '{}'", word));
}

std::string dump(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

Prefix prefix_of(std::string_view frame) {
  Prefix prefix{};
  std::memcpy(&prefix, frame.data(), sizeof prefix);
  return prefix;
}

std::optional<std::string> excess_of(uint64_t header_size, uint64_t payload_size) {
  if (!is_within(Limit::message, payload_size)) return past_limit(Limit::message, "a frame that", payload_size);
  if (header_size <= max_header_size) return std::nullopt;
  return text("a frame whose header has {} bytes, past the limit of {}", header_size, max_header_size);
}

std::string make_frame(json header, std::string_view onnx_model, const std::vector<Tensor>& tensors) {
  uint64_t payload_size = onnx_model.size();
  for (const Tensor& tensor : tensors) {
    json& entry = header["tensors"].emplace_back();
    entry["type"] = printable(tensor.dtype());
    entry["shape"] = tensor.shape();
    payload_size += tensor.bytes().size();
  }
  const std::string words = dump(header);
  if (const auto excess = excess_of(words.size(), payload_size)) throw Unsupported(Why::shape, *excess);

  Prefix prefix{{}, static_cast<uint32_t>(words.size()), payload_size};
  magic.copy(prefix.magic.data(), magic.size());
  std::string frame;
  frame.reserve(sizeof prefix + words.size() + payload_size);
  frame.append(reinterpret_cast<const char*>(&prefix), sizeof prefix).append(words).append(onnx_model);
  for (const Tensor& tensor : tensors) {
    frame.append(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  }
  return frame;
}

int64_t natural_number(const json& value) {
  if (!value.is_number_unsigned() || value.get<int64_t>() < 0) throw Malformed("a count that is no natural number");
  return value.get<int64_t>();
}

std::string_view take(std::string_view& payload, uint64_t size) {
  if (size > payload.size()) throw Malformed("a payload shorter than its header says");
  const std::string_view taken = payload.substr(0, size);
  payload.remove_prefix(size);
  return taken;
}

Tensor take_tensor(const json& entry, std::string_view& payload) {
  const auto& name = entry.at("type").get_ref<const std::string&>();
  const std::optional<DType> dtype = parse_dtype(name);
  if (!dtype) throw Malformed(text("the unknown element type '{}'", name));
  TensorType type{*dtype, {}};
  for (const json& extent : entry.at("shape").get_ref<const json::array_t&>()) {
    type.shape.push_back(natural_number(extent));
  }
  if (!is_addressable(type.shape)) throw Malformed(text("the impossible shape {}", type.shape));
  return {type, std::as_bytes(std::span(take(payload, type.byte_size())))};
}

std::vector<Tensor> read_tensors(const json& header, std::string_view payload) {
  std::vector<Tensor> tensors;
  if (header.contains("tensors")) {
    for (const json& entry : header.at("tensors")) tensors.push_back(take_tensor(entry, payload));
  }
  if (!payload.empty()) throw Malformed("a payload longer than its header says");
  return tensors;
}

json write_error(const std::exception_ptr& thrown) {
  json entry;
  const auto describe = [&](std::string_view kind, std::string_view message) {
    entry["kind"] = kind;
    entry["message"] = message;
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Unsupported& error) {
    describe("unsupported", error.what());
    entry["why"] = name_of(error.why());
  } catch (const InvalidGraph& error) {
    const std::string_view message = error.what();  // The receiver's InvalidGraph appends the rule again.
    describe("invalid", message.substr(0, message.rfind(" [" + error.rule())));
    entry["rule"] = error.rule();
  } catch (const MemoryFault& error) {
    describe("memory-fault", error.what());
    entry["fault"] = name_of(error.kind());
  } catch (const BadKernel& error) {
    describe("bad-kernel", error.what());
  } catch (const std::exception& error) {
    describe("failure", error.what());
  } catch (...) {
    describe("failure", "an exception of an unknown type");
  }
  return entry;
}

std::exception_ptr read_error(const json& entry) {
  const auto kind = entry.at("kind").get<std::string>();
  const auto message = entry.at("message").get<std::string>();
  if (kind == "failure") return std::make_exception_ptr(DeviceError(message));
  if (kind == "bad-kernel") return std::make_exception_ptr(BadKernel(message));
  if (kind == "invalid") return std::make_exception_ptr(InvalidGraph(entry.at("rule").get<std::string>(), message));
  if (kind == "unsupported") {
    return std::make_exception_ptr(Unsupported(member_named(entry.at("why"), Why::other), message));
  }
  if (kind == "memory-fault") {
    const auto fault = member_named(entry.at("fault"), MemoryFault::Kind::uninitialised);
    return std::make_exception_ptr(MemoryFault(fault, message));
  }
  throw Malformed(text("the unknown kind of error '{}'", kind));
}

void require_version(const json& header) {
  const int64_t theirs = natural_number(header.at("protocol"));
  if (theirs != version) throw Malformed(text("protocol version {}, where {} is needed", theirs, version));
}

Request read_request(const json& header, std::string_view payload) {
  Request request{member_named(header.at("request"), Request::Kind::release)};
  if (request.kind == Request::Kind::hello) {
    require_version(header);
    if (header.contains("limits")) header.at("limits").get_to(request.limits);
  } else {
    request.model_id = natural_number(header.at("model"));
  }
  if (request.kind == Request::Kind::prepare) request.onnx_model = take(payload, natural_number(header.at("size")));
  if (request.kind == Request::Kind::run) request.poison = static_cast<std::byte>(natural_number(header.at("poison")));
  request.inputs = read_tensors(header, payload);
  return request;
}

Reply read_reply(const json& header, std::string_view payload) {
  Reply reply;
  if (header.contains("error")) reply.error = read_error(header.at("error"));
  if (header.contains("protocol")) {
    require_version(header);
    RuntimeInfo& info = reply.info.emplace();
    header.at("name").get_to(info.name);
    header.at("description").get_to(info.description);
    header.at("native_ops").get_to(info.native_ops);
  }
  if (header.contains("implementations")) header.at("implementations").get_to(reply.implementations);
  reply.outputs = read_tensors(header, payload);
  return reply;
}

bool require_shallow(int depth, json::parse_event_t /*event*/, json& /*parsed*/) {
  require_within(Limit::nesting, "a header that", depth);
  return true;
}

template <class Message>
Message decode(std::string_view frame, Message (*read)(const json& header, std::string_view payload)) {
  if (missing_bytes(frame) != 0) throw Malformed("a frame that is cut short");
  const size_t header_size = prefix_of(frame).header_size;
  frame.remove_prefix(sizeof(Prefix));
  try {
    const json header = json::parse(frame.substr(0, header_size), require_shallow);
    if (!header.is_object()) throw Malformed("a header that is no JSON object");
    return read(header, frame.substr(header_size));
  } catch (const json::exception& error) {
    throw Malformed(text("a bad header: {}", as_utf8(error.what())));
  } catch (const PastLimit& error) {
    throw Malformed(error.what());
  }
}

}  // namespace

size_t missing_bytes(std::string_view received) {
  if (!magic.starts_with(received.substr(0, magic.size()))) {
    constexpr size_t shown = 80;
    throw Malformed(text("bytes that are no frame: {}", dump(received.substr(0, shown))));
  }
  if (received.size() < sizeof(Prefix)) return sizeof(Prefix) - received.size();

  const Prefix prefix = prefix_of(received);
  if (const auto excess = excess_of(prefix.header_size, prefix.payload_size)) throw Malformed(*excess);
  const size_t size = sizeof(Prefix) + prefix.header_size + prefix.payload_size;
  if (received.size() > size) throw Malformed("bytes after the end of a frame");
  return size - received.size();
}

std::string encode(const Request& request) {
  json header;
  header["request"] = name_of(request.kind);
  if (request.kind == Request::Kind::hello) {
    header["protocol"] = version;
    if (!request.limits.empty()) header["limits"] = request.limits;
  } else {
    header["model"] = request.model_id;
  }
  if (request.kind == Request::Kind::prepare) header["size"] = request.onnx_model.size();
  if (request.kind == Request::Kind::run) header["poison"] = std::to_integer<int>(request.poison);
  return make_frame(std::move(header), request.onnx_model, request.inputs);
}

std::string encode(const Reply& reply) {
  json header = json::object();
  if (reply.error) header["error"] = write_error(reply.error);
  if (reply.info) {
    header["protocol"] = version;
    header["name"] = reply.info->name;
    header["description"] = reply.info->description;
    header["native_ops"] = reply.info->native_ops;
  }
  if (!reply.implementations.empty()) header["implementations"] = reply.implementations;
  return make_frame(std::move(header), "", reply.outputs);
}

Request decode_request(std::string_view frame) { return decode(frame, read_request); }
Reply decode_reply(std::string_view frame) { return decode(frame, read_reply); }

std::string as_utf8(std::string_view bytes) {
  const std::string quoted = dump(bytes);
  return json::parse(std::string_view(quoted)).get<std::string>();
}

}  // namespace assay::protocol
