#include "engine/graph/dot.h"
#include "engine/graph/export.h"
#include "engine/graph/import.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"
#include "engine/ops/conv.h"
#include "engine/ops/join.h"
#include "engine/tensor/half.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

struct HalfFormat {
  uint16_t (*encode)(double);
  double (*decode)(uint16_t);
  uint16_t infinity;
};
constexpr std::array<HalfFormat, 2> half_formats{
    {{encode_f16, decode_f16, 0x7C00}, {encode_bf16, decode_bf16, 0x7F80}}};

TEST(Half, EveryMidpointRoundsToEvenAndItsNeighboursRoundOnce) {
  for (const auto& [encode, decode, infinity] : half_formats) {
    for (uint16_t low = 0; low + 1 < infinity; ++low) {
      const double middle = (decode(low) + decode(low + 1)) / 2;
      ASSERT_EQ(encode(decode(low)), low);
      ASSERT_EQ(encode(-decode(low)), low | 0x8000);
      ASSERT_EQ(encode(middle), low + low % 2);
      ASSERT_EQ(encode(std::nextafter(middle, 0)), low);
      ASSERT_EQ(encode(std::nextafter(middle, INFINITY)), low + 1);
    }
  }
}

TEST(Half, KnownValuesAndOverflow) {
  EXPECT_EQ(decode_f16(0x3C00), 1);
  EXPECT_EQ(decode_f16(1), 0x1p-24);
  EXPECT_EQ(decode_bf16(0xC040), -3);
  EXPECT_EQ(decode_f16(encode_f16(65519.9)), 65504);
  EXPECT_EQ(encode_f16(65520), 0x7C00);
  for (const HalfFormat& format : half_formats) {
    EXPECT_EQ(format.encode(1e300), format.infinity);
    EXPECT_TRUE(std::isnan(format.decode(format.encode(NAN))));
  }
}

Tensors tensors_of_every_kind() {
  Tensors tensors;
  for (const DType dtype : all_dtypes) {
    tensors.push_back(Tensor::of_integers({dtype, {2, 3}}, {0, 1, -2, 3, 100, -100}));
    tensors.push_back(Tensor::of_integers({dtype, {1}}, {7}));
    tensors.push_back(Tensor::of_integers({dtype, {}}, {7}));
    tensors.emplace_back(TensorType{dtype, {2, 0}});
  }
  return tensors;
}

TestGraph small_model() {
  TestGraph g;
  const OutputSlot x = g.variable({1, 2, 4});
  const OutputSlot conv = g.add(ops::Conv{.window = {.strides = {2}}}, {x, g.weights({3, 2, 2})}, "conv");
  g.expose({g.add(ops::Stack{-1}, {conv, conv}), conv, conv});
  return g;
}

TEST(Onnx, TensorsRoundTrip) {
  for (const Tensor& tensor : tensors_of_every_kind()) EXPECT_EQ(parse_tensor(serialize_tensor(tensor, "t")), tensor);
}

TEST(Onnx, AModelRoundTrips) {
  const TestGraph g = small_model();
  const std::string bytes = serialize_model(export_graph(g.graph()));
  EXPECT_EQ(serialize_model(parse_model(bytes)), bytes);
  const Graph read = import_model(parse_model(bytes));
  EXPECT_EQ(Session(read, {reference::make_backend()}, reference::evaluate).run(g.values), g.run_plainly());
  Strings names;
  for (const LayerId id : read.outputs()) names.push_back(read.layer(id).name);
  EXPECT_THAT(names, ElementsAre("y0", "y1", "y2"));
}

TEST(Onnx, EveryTruncationIsRefused) {
  const std::string model = serialize_model(export_graph(small_model().graph()));
  for (size_t size = 0; size < model.size(); ++size) {
    EXPECT_THROW(import_model(parse_model(model.substr(0, size))), Error) << size;
  }
  const std::string tensor = serialize_tensor(floats({2}, {1, 2}), "t");
  for (size_t size = 0; size < tensor.size(); ++size) {
    EXPECT_THROW(parse_tensor(tensor.substr(0, size)), BadInput) << size;
  }
}

TEST(Onnx, AnUnknownOperatorIsUnsupportedAndAMissingTensorInvalid) {
  Model model = export_graph(small_model().graph());
  model.nodes[0].inputs[0] = "nowhere";
  EXPECT_THAT(error_of<InvalidGraph>([&] { import_model(model); }), HasSubstr("'nowhere'"));
  model.nodes[0].op_type = "Mystery";
  EXPECT_THAT(error_of<Unsupported>([&] { import_model(model); }), HasSubstr("Mystery"));
}

std::string npy(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, TensorsRoundTrip) {
  for (const Tensor& tensor : tensors_of_every_kind()) EXPECT_EQ(parse_npy(serialize_npy(tensor)), tensor);
}

TEST(Npy, WritesAHeaderThatEndsAtAMultipleOf64) {
  std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(serialize_npy(Tensor::of_integers({DType::u8, {2}}, {'a', 'b'})), npy(header + '\n', "ab"));
}

TEST(Npy, ReadsBigEndianDataInFortranOrder) {
  const std::string data{0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0};
  EXPECT_EQ(parse_npy(npy("{'shape': (2, 3), 'fortran_order': True, 'descr': '>i2'}\n", data)),
            Tensor::of_integers({DType::i16, {2, 3}}, {1, 2, 3, 4, 5, 256}));
}

TEST(Npy, BadFilesNameTheirCause) {
  const auto cause = [](const std::string& descr, const std::string& shape) {
    const std::string bytes = npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}", "");
    return error_of<BadInput>([&] { parse_npy(bytes); });
  };
  EXPECT_THAT(cause("'<c8'", "(0,)"), HasSubstr("'<c8' is unsupported"));
  EXPECT_THAT(cause("[('a', '<f4')]", "(0,)"), HasSubstr("records"));
  EXPECT_THAT(cause("'<f4'", "(2, x)"), HasSubstr("malformed shape"));
  EXPECT_THAT(cause("'<f4'", "(-1,)"), HasSubstr("no tensor can have the shape"));
  EXPECT_THAT(cause("'<f4'", "(1000000000000,)"), HasSubstr("past the limit"));
  EXPECT_THAT(error_of<BadInput>([] { load_npy("absent.npy"); }), HasSubstr("absent.npy"));
  const std::string whole = serialize_npy(floats({2}, {1, 2}));
  for (size_t size = 0; size < whole.size(); ++size) EXPECT_THROW(parse_npy(whole.substr(0, size)), BadInput) << size;
}

}  // namespace
}  // namespace assay
