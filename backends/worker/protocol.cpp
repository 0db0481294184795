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

json write_types(const std::vector<TensorType>& types) {
  json list = json::array();
  for (const TensorType& type : types) list.push_back({{"type", printable(type.dtype)}, {"shape", type.shape}});
  return list;
}

void require_header_fits(uint64_t size) {
  if (size <= max_header_size) return;
  throw Malformed(text("a frame whose header has {} bytes, past the limit of {}", size, max_header_size));
}

std::string make_frame(json header, std::string_view onnx_model, const std::vector<Tensor>& tensors,
                       std::span<const std::string> encoded) {
  uint64_t payload_size = onnx_model.size();
  std::vector<TensorType> types;
  for (const Tensor& tensor : tensors) {
    types.push_back(tensor.type());
    payload_size += tensor.bytes().size();
  }
  if (!types.empty()) header["tensors"] = write_types(types);
  for (const std::string& value : encoded) {
    header["encoded"].push_back(value.size());
    payload_size += value.size();
  }
  const std::string words = dump(header);
  require_header_fits(words.size());
  if (!is_within(Limit::message, payload_size)) {
    throw TooLarge(past_limit(Limit::message, "a frame that", payload_size),
                   types.empty() ? std::nullopt : std::optional(types));
  }

  Prefix prefix{{}, static_cast<uint32_t>(words.size()), payload_size};
  magic.copy(prefix.magic.data(), magic.size());
  std::string frame;
  frame.reserve(sizeof prefix + words.size() + payload_size);
  frame.append(reinterpret_cast<const char*>(&prefix), sizeof prefix).append(words).append(onnx_model);
  for (const std::string& value : encoded) frame.append(value);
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

std::vector<TensorType> read_types(const json& list) {
  std::vector<TensorType> types;
  for (const json& entry : list) {
    const auto& name = entry.at("type").get_ref<const std::string&>();
    const std::optional<DType> dtype = parse_dtype(name);
    if (!dtype) throw Malformed(text("the unknown element type '{}'", name));
    TensorType& type = types.emplace_back(TensorType{*dtype, {}});
    for (const json& extent : entry.at("shape").get_ref<const json::array_t&>()) {
      type.shape.push_back(natural_number(extent));
    }
  }
  return types;
}

std::optional<std::vector<TensorType>> read_optional_types(const json& object, const char* key) {
  return object.contains(key) ? std::optional(read_types(object.at(key))) : std::nullopt;
}

std::vector<std::string> take_encoded(const json& sizes, std::string_view& payload) {
  std::vector<std::string> values;
  for (const json& size : sizes) values.emplace_back(take(payload, natural_number(size)));
  return values;
}

std::vector<Tensor> read_tensors(const json& header, std::string_view payload) {
  const std::vector<TensorType> types = read_optional_types(header, "tensors").value_or(std::vector<TensorType>());
  std::vector<Tensor> tensors;
  for (const TensorType& type : types) {
    // An empty tensor may have any extents, such as [0, 2^40, 2^40].
    if (!is_addressable(type.shape))
      throw TooLarge(text("no tensor of Assay's can have the shape {}", type.shape), types);
    const std::string_view bytes = take(payload, type.byte_size());
    try {
      tensors.emplace_back(type, std::as_bytes(std::span(bytes)));
    } catch (const PastLimit& error) {
      throw TooLarge(error.what(), types);
    }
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
    if (dynamic_cast<const DeclinedAtRun*>(&error) != nullptr) entry["declined"] = true;
  } catch (const HarnessError& error) {
    describe("failure", error.what());
    entry["harness"] = true;
    if (error.output_types()) entry["outputs"] = write_types(*error.output_types());
  } catch (const PastLimit& error) {
    describe("failure", error.what());
    entry["harness"] = true;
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
  if (kind == "failure" && entry.value("harness", false)) {
    return std::make_exception_ptr(HarnessError(message, read_optional_types(entry, "outputs")));
  }
  if (kind == "failure") return std::make_exception_ptr(DeviceError(message));
  if (kind == "bad-kernel") return std::make_exception_ptr(BadKernel(message));
  if (kind == "invalid") return std::make_exception_ptr(InvalidGraph(entry.at("rule").get<std::string>(), message));
  if (kind == "unsupported") {
    const Why why = member_named(entry.at("why"), Why::other);
    if (entry.value("declined", false)) return std::make_exception_ptr(DeclinedAtRun(why, message));
    return std::make_exception_ptr(Unsupported(why, message));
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
  if (header.contains("switches_off")) header.at("switches_off").get_to(request.switches_off);
  if (request.kind == Request::Kind::run) {
    request.poison = static_cast<std::byte>(natural_number(header.at("poison")));
    if (header.contains("encoded")) request.encoded = take_encoded(header.at("encoded"), payload);
  }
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
    info.poisons_outputs = header.value("poisons_outputs", info.poisons_outputs);
    info.takes_encoded_values = header.value("takes_encoded_values", info.takes_encoded_values);
    info.takes_any_shape = header.value("takes_any_shape", info.takes_any_shape);
    info.takes_low_bit_tensors = header.value("takes_low_bit_tensors", info.takes_low_bit_tensors);
    info.is_simulator = header.value("is_simulator", info.is_simulator);
    if (header.contains("switches")) header.at("switches").get_to(info.switches);
    if (header.contains("lossy_switches")) header.at("lossy_switches").get_to(info.lossy_switches);
  }
  if (header.contains("implementations")) header.at("implementations").get_to(reply.implementations);
  if (header.contains("encoded")) reply.encoded = take_encoded(header.at("encoded"), payload);
  reply.outputs = read_tensors(header, payload);
  return reply;
}

bool require_shallow(int depth, json::parse_event_t /*event*/, json& /*parsed*/) {
  require_within(Limit::nesting, "a header that", depth);
  return true;
}

// Calls `read` with the header of a frame, which must have arrived that far.
template <class Read>
auto read_header(std::string_view frame, const Read& read) {
  try {
    const json header = json::parse(frame.substr(sizeof(Prefix), prefix_of(frame).header_size), require_shallow);
    if (!header.is_object()) throw Malformed("a header that is no JSON object");
    return read(header);
  } catch (const json::exception& error) {
    throw Malformed(text("a bad header: {}", as_utf8(error.what())));
  } catch (const PastLimit& error) {
    throw TooLarge(error.what());
  }
}

template <class Message>
Message decode(std::string_view frame, Message (*read)(const json& header, std::string_view payload)) {
  if (missing_bytes(frame) != 0) throw Malformed("a frame that is cut short");
  const std::string_view payload = frame.substr(sizeof(Prefix) + prefix_of(frame).header_size);
  return read_header(frame, [&](const json& header) { return read(header, payload); });
}

}  // namespace

size_t missing_bytes(std::string_view received) {
  if (!magic.starts_with(received.substr(0, magic.size()))) {
    constexpr size_t shown = 80;
    throw Malformed(text("bytes that are no frame: {}", dump(received.substr(0, shown))));
  }
  if (received.size() < sizeof(Prefix)) return sizeof(Prefix) - received.size();

  const Prefix prefix = prefix_of(received);
  require_header_fits(prefix.header_size);
  const size_t header_end = sizeof(Prefix) + prefix.header_size;
  if (!is_within(Limit::message, prefix.payload_size)) {
    // The header says what the payload would have been, which is enough to judge a wrong shape.
    if (received.size() < header_end) return header_end - received.size();
    const auto types = read_header(received, [](const json& header) { return read_optional_types(header, "tensors"); });
    throw TooLarge(past_limit(Limit::message, "a frame that", prefix.payload_size), types);
  }
  const size_t size = header_end + prefix.payload_size;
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
  if (!request.switches_off.empty()) header["switches_off"] = request.switches_off;
  if (request.encoded) header["encoded"] = json::array();
  try {
    return make_frame(std::move(header), request.onnx_model, request.inputs,
                      request.encoded ? *request.encoded : std::span<const std::string>());
  } catch (const Malformed& error) {
    // The backend has not been asked, so this is no failure of a model that it had accepted.
    throw DeclinedAtRun(Why::shape, error.what());
  }
}

std::string encode(const Reply& reply) {
  json header = json::object();
  if (reply.error) header["error"] = write_error(reply.error);
  if (reply.info) {
    header["protocol"] = version;
    header["name"] = reply.info->name;
    header["description"] = reply.info->description;
    header["native_ops"] = reply.info->native_ops;
    header["poisons_outputs"] = reply.info->poisons_outputs;
    header["takes_encoded_values"] = reply.info->takes_encoded_values;
    header["takes_any_shape"] = reply.info->takes_any_shape;
    if (reply.info->takes_low_bit_tensors) header["takes_low_bit_tensors"] = true;
    if (reply.info->is_simulator) header["is_simulator"] = true;
    if (!reply.info->switches.empty()) header["switches"] = reply.info->switches;
    if (!reply.info->lossy_switches.empty()) header["lossy_switches"] = reply.info->lossy_switches;
  }
  if (!reply.implementations.empty()) header["implementations"] = reply.implementations;
  try {
    return make_frame(std::move(header), "", reply.outputs, reply.encoded);
  } catch (const TooLarge& error) {
    throw HarnessError(text("Assay cannot take the worker's reply: {}", error.what()), error.tensor_types());
  }
}

Request decode_request(std::string_view frame) { return decode(frame, read_request); }
Reply decode_reply(std::string_view frame) { return decode(frame, read_reply); }

std::string as_utf8(std::string_view bytes) {
  const std::string quoted = dump(bytes);
  return json::parse(std::string_view(quoted)).get<std::string>();
}

}  // namespace assay::protocol
