#include "engine/tensor/low_bit.h"

#include "engine/model/onnx.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

TEST(LowBit, EachFormatHasItsPublishedRange) {
  const std::map<DType, std::pair<double, double>> least_and_highest{
      {DType::f8e4m3fn, {0x1p-9, 448}},     {DType::f8e4m3fnuz, {0x1p-10, 240}},
      {DType::f8e5m2, {0x1p-16, 57'344}},   {DType::f8e5m2fnuz, {0x1p-17, 57'344}},
      {DType::f8e8m0, {0x1p-127, 0x1p127}}, {DType::f6e2m3, {0.125, 7.5}},
      {DType::f6e3m2, {0.0625, 28}},        {DType::f4e2m1, {0.5, 6}}};
  for (const DType dtype : dtypes::low_bit_floats.members()) {
    const LowBitFloat& format = LowBitFloat::of(dtype);
    EXPECT_EQ(std::pair(format.decode(dtype == DType::f8e8m0 ? 0 : 1), format.highest()), least_and_highest.at(dtype));
  }
}

TEST(LowBit, EveryPatternSurvivesDecodingAndEveryTieRoundsToEven) {
  for (const DType dtype : dtypes::low_bit_floats.members()) {
    SCOPED_TRACE(printable(dtype));
    const LowBitFloat& format = LowBitFloat::of(dtype);
    for (unsigned pattern = 0; pattern < 1U << bits_of(dtype); ++pattern) {
      const double value = format.decode(pattern);
      ASSERT_TRUE(std::isnan(value) ? std::isnan(format.decode(format.encode(value)))
                                    : format.encode(value) == pattern);
      if (pattern >= format.highest_pattern() || dtype == DType::f8e8m0) continue;
      const double tie = (value + format.decode(pattern + 1)) / 2;
      ASSERT_EQ(format.encode(tie), pattern + pattern % 2);
      ASSERT_EQ(format.encode(std::nextafter(tie, 0)), pattern);
      ASSERT_EQ(format.encode(std::nextafter(tie, INFINITY)), pattern + 1);
    }
  }
}

TEST(LowBit, FilesPackFromTheLowestBit) {
  EXPECT_EQ(pack(Tensor::of_integers({DType::i4, {3}}, {1, -2, 7})), "\xE1\x07");
  EXPECT_EQ(pack(Tensor::of_integers({DType::u2, {5}}, {1, 2, 3, 0, 2})), "\x39\x02");
  EXPECT_EQ(pack(Tensor::of_reals({DType::f6e2m3, {2}}, {7.5, -0.125})), "\x5F\x08");
  for (const DType dtype : dtypes::low_bit.members()) {
    const Tensor tensor = Tensor::of_integers({dtype, {3, 3}}, {1, -2, 0, 3, -1, 2, 1, 6, -4});
    EXPECT_EQ(parse_tensor(serialize_tensor(tensor, "x")), tensor) << printable(dtype);
  }
}

TEST(LowBit, ATensorOfTheWrongSizeIsBadInput) {
  std::string bytes = serialize_tensor(Tensor({DType::u4, {4}}), "x");
  ASSERT_EQ(bytes[1], 4);  // Its one extent.
  bytes[1] = 5;
  EXPECT_THROW(parse_tensor(bytes), BadInput);
}

}  // namespace
}  // namespace assay
