#include "backends/worker/protocol.h"

#include "backends/worker/tests/fixtures.h"

namespace assay::protocol {
namespace {

std::string frame(std::string_view header, std::string_view payload = "") {
  std::string bytes = "ASAY" + std::string(12, '\0');
  bytes[4] = static_cast<char>(header.size());
  bytes[8] = static_cast<char>(payload.size());
  return bytes.append(header).append(payload);
}

template <class Type>
Type after_round_trip(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(decode_reply(encode(Reply{.error = error})).error);
  } catch (const Type& decoded) {
    return decoded;
  }
}

TEST(Protocol, WritesTheDocumentedBytes) {
  const Tensor input = Tensor::of_integers({DType::u8, {2}}, {'a', 'b'});
  EXPECT_EQ(encode({Request::Kind::hello}), frame(R"({"protocol":1,"request":"hello"})"));
  EXPECT_EQ(encode({Request::Kind::prepare, 5, "onnx", {input}}),
            frame(R"({"model":5,"request":"prepare","size":4,"tensors":[{"shape":[2],"type":"u8"}]})", "onnxab"));
  EXPECT_EQ(encode({Request::Kind::run, 5, "", {}, std::byte{255}}),
            frame(R"({"model":5,"poison":255,"request":"run"})"));
  EXPECT_EQ(encode(Reply{}), frame("{}"));
}

TEST(Protocol, CarriesEveryTypeOfTensor) {
  const Tensors tensors = tensors_of_every_type();
  EXPECT_EQ(decode_request(encode({Request::Kind::prepare, 1, "model", tensors})).inputs, tensors);
  EXPECT_EQ(decode_reply(encode(Reply{.outputs = tensors})).outputs, tensors);
}

TEST(Protocol, CarriesEncodedValues) {
  const std::vector<std::string> values{"ab", "", "c"};
  const std::string request = encode({.kind = Request::Kind::run, .encoded = values});
  EXPECT_EQ(request, frame(R"({"encoded":[2,0,1],"model":0,"poison":0,"request":"run"})", "abc"));
  EXPECT_EQ(decode_request(request).encoded, values);
  EXPECT_TRUE(decode_request(encode({.kind = Request::Kind::run, .encoded = std::vector<std::string>()})).encoded);
  EXPECT_EQ(decode_reply(encode(Reply{.encoded = values})).encoded, values);
}

TEST(Protocol, AWorkerThatSaysNothingPoisonsAndTakesOnlyTensors) {
  const RuntimeInfo info =
      decode_reply(frame(R"({"protocol":1,"name":"a","description":{},"native_ops":[]})")).info.value();
  EXPECT_TRUE(info.poisons_outputs);
  EXPECT_FALSE(info.takes_encoded_values);
}

TEST(Protocol, ErrorsKeepTheirTypes) {
  using std::make_exception_ptr;
  EXPECT_EQ(after_round_trip<Unsupported>(make_exception_ptr(Unsupported(Why::layout, ""))).why(), Why::layout);
  const auto invalid = after_round_trip<InvalidGraph>(make_exception_ptr(InvalidGraph("a.b", "bad [1]")));
  EXPECT_EQ(invalid.rule(), "a.b");
  EXPECT_STREQ(invalid.what(), "bad [1] [a.b]");
  EXPECT_EQ(after_round_trip<DeclinedAtRun>(make_exception_ptr(DeclinedAtRun(Why::op, ""))).why(), Why::op);
  const std::vector<TensorType> types{{DType::f16, {0, int64_t{1} << 62}}};
  EXPECT_EQ(after_round_trip<HarnessError>(make_exception_ptr(HarnessError("", types))).output_types(), types);
  constexpr auto kind = MemoryFault::Kind::uninitialised;
  EXPECT_EQ(after_round_trip<MemoryFault>(make_exception_ptr(MemoryFault(kind, ""))).kind(), kind);
  EXPECT_STREQ(after_round_trip<DeviceError>(make_exception_ptr(std::logic_error("x\xff"))).what(), "x\uFFFD");
  EXPECT_STREQ(after_round_trip<DeviceError>(make_exception_ptr(42)).what(), "an exception of an unknown type");
}

TEST(Protocol, KnowsWhenAFrameIsWhole) {
  const std::string whole = encode(Reply{.outputs = {Tensor::list({1, 2})}});
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_GT(missing_bytes(whole.substr(0, size)), 0U);
    EXPECT_LE(missing_bytes(whole.substr(0, size)), whole.size() - size);
    EXPECT_THROW(decode_reply(whole.substr(0, size)), Malformed);
  }
  EXPECT_EQ(missing_bytes(whole), 0U);
  EXPECT_ERROR(Malformed, missing_bytes(whole + "x"), "after the end");
  EXPECT_ERROR(Malformed, missing_bytes("Hi"), "no frame: \"Hi\"");
  EXPECT_ERROR(Malformed, missing_bytes("ASAY" + std::string(12, '\xff')), "past the limit");
}

TEST(Protocol, RefusesBadReplies) {
  const auto tensor = [](std::string_view type, std::string_view shape, std::string_view payload) {
    return frame(text(R"({{"tensors":[{{"type":"{}","shape":{}}}]}})", type, shape), payload);
  };
  EXPECT_ERROR(Malformed, decode_reply(frame("{")), "bad header");
  EXPECT_ERROR(TooLarge, decode_reply(frame(std::string(120, '['))), "--limit nesting=N");
  EXPECT_ERROR(Malformed, decode_reply(frame("[]")), "no JSON object");
  EXPECT_ERROR(Malformed, decode_reply(frame(R"({"protocol":2})")), "protocol version 2, where 1 is needed");
  EXPECT_ERROR(Malformed, decode_reply(frame(R"({"error":{"kind":"odd","message":""}})")), "'odd'");
  EXPECT_ERROR(Malformed, decode_reply(tensor("c64", "[]", "")), "'c64'");
  EXPECT_ERROR(Malformed, decode_reply(tensor("u8", "[-1]", "")), "natural number");
  EXPECT_ERROR(Malformed, decode_reply(tensor("u8", "[1.5]", "a")), "natural number");
  EXPECT_ERROR(TooLarge, decode_reply(tensor("u8", "[4294967296,4294967296]", "")), "can have the shape");
  EXPECT_ERROR(Malformed, decode_reply(tensor("u8", "[1000000000000]", "a")), "shorter");
  EXPECT_ERROR(Malformed, decode_reply(tensor("u8", "[1]", "ab")), "longer");
}

}  // namespace
}  // namespace assay::protocol
