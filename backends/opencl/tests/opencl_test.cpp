#include "backends/opencl/opencl.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "backends/opencl/backend.h"
#include "backends/opencl/device/choice.h"
#include "backends/opencl/device/error_name.h"
#include "backends/opencl/ops/product.h"
#include "backends/opencl/ops/walk.h"
#include "backends/reference/reference.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/matmul.h"
#include "engine/ops/reduce.h"
#include "engine/ops/transpose.h"

namespace assay::opencl {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<DeviceTraits> three_devices() {
  return {{.name = "pthread-znver3", .vendor = "AMD", .platform = "Portable Computing Language", .is_cpu = true},
          {.name = "Oclgrind Simulator", .vendor = "Oclgrind", .platform = "Oclgrind"},
          {.name = "H100", .vendor = "NVIDIA Corporation", .platform = "NVIDIA CUDA", .is_gpu = true}};
}

TEST(OpenClChoice, PrefersAGpuAndOtherwiseTakesTheFirst) {
  const std::vector<DeviceTraits> devices = three_devices();
  EXPECT_EQ(choose_device(devices, ""), 2);
  EXPECT_EQ(choose_device(std::span(devices).first(2), ""), 0);
}

TEST(OpenClChoice, TakesAKindANameOrAnIndex) {
  const std::map<std::string, size_t> expected{{"CPU", 0},      {"gpu", 2},  {"PoCL", 0}, {"amd", 0},
                                               {"oclgrind", 1}, {"cuda", 2}, {"h100", 2}, {"1", 1}};
  for (const auto& [wanted, index] : expected) EXPECT_EQ(choose_device(three_devices(), wanted), index) << wanted;
}

TEST(OpenClChoice, ListsTheDevicesAndTheCureIfNoneMatches) {
  // 3 is part of a name, but a number is always an index.
  for (const char* wanted : {"mali", "3"}) {
    EXPECT_THAT([&] { choose_device(three_devices(), wanted); },
                ThrowsMessage<BadInput>(AllOf(HasSubstr("2: H100 (gpu, NVIDIA CUDA)"), HasSubstr("OCL_ICD_VENDORS"))));
  }
  EXPECT_THAT([] { choose_device({}, ""); }, ThrowsMessage<BadInput>(HasSubstr("pocl-opencl-icd")));
}

Tensor counting(DType dtype, const Shape& shape) {
  Tensor tensor(TensorType{dtype, shape});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, static_cast<double>(i % 7 - 3));
  return tensor;
}

Node node_of(const Operator& op, const std::vector<Tensor>& inputs) {
  std::vector<std::optional<Operand>> operands;
  operands.reserve(inputs.size());
  for (const Tensor& tensor : inputs) operands.emplace_back(Operand::of(tensor));
  return Node::of(op, Operands(operands));
}

Tensor read(const Buffer& buffer, const TensorType& type) {
  Tensor tensor(type);
  buffer.read(0, tensor.mutable_bytes());
  return tensor;
}

Tensor run_on(Device& device, const Kernel& kernel, const Node& node) {
  std::vector<std::shared_ptr<Buffer>> owners;
  std::vector<Buffer*> inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    owners.push_back(device.memory()->allocate(node.inputs.type(i).byte_size()));
    owners.back()->write(0, node.inputs.value(i).bytes());
    inputs.push_back(owners.back().get());
  }
  const auto output = device.memory()->allocate(node.output().byte_size());
  kernel({inputs, std::vector{output.get()}});
  return read(*output, node.output());
}

class OpenCl : public testing::Test {
 protected:
  void SetUp() override {
    if (list_devices().empty()) GTEST_SKIP() << "there is no OpenCL device";
    device = open_device("");
    backend = backend_on(device);
  }

  void launch(const Node& node, const std::vector<Buffer*>& inputs, Buffer* output) {
    std::get<Recipe>(backend->plan(node)).build()({inputs, {&output, 1}});
  }

  Tensor run(const Node& node) { return run_on(*device, std::get<Recipe>(backend->plan(node)).build(), node); }

  std::shared_ptr<Device> device;
  std::shared_ptr<Backend> backend;
};

TEST_F(OpenCl, PlanningBuildsNothingAndNewShapesBuildNothingMore) {
  const auto product = [](int64_t side) {
    return node_of(ops::MatMul{}, {counting(DType::f32, {side, side + 1}), counting(DType::f32, {side + 1, side + 2})});
  };
  EXPECT_EQ(std::get<Recipe>(backend->plan(product(2))).implementation, "product_direct");
  EXPECT_EQ(std::get<Recipe>(backend->plan(product(65))).implementation, "product_tiled");
  EXPECT_EQ(device->programs_built(), 0);

  for (const int64_t side : {1, 2, 9, 33, 65}) {
    EXPECT_EQ(run(product(side)).reals(), reference::evaluate(product(side))[0].reals()) << side;
    EXPECT_EQ(device->programs_built(), 1);
  }
}

// The real device, with other traits for the planners.
class LimitedDevice final : public Device {
 public:
  explicit LimitedDevice(std::shared_ptr<Device> real) : limits(real->traits()), real_(std::move(real)) {}

  DeviceTraits limits;
  int64_t largest_launched_group = 0;

  const DeviceTraits& traits() const override { return limits; }
  std::shared_ptr<TensorFactory> memory() const override { return real_->memory(); }
  Kernel compile(std::shared_ptr<const Schedule> schedule) override {
    for (const Launch& launch : schedule->launches) {
      largest_launched_group = std::max(largest_launched_group, launch.group_size);
    }
    return real_->compile(schedule);
  }
  Signature signature(const Program& program, const std::string& entry) override {
    return real_->signature(program, entry);
  }
  void copy(const Buffer& from, size_t from_offset, Buffer& to, size_t to_offset, size_t count) override {
    real_->copy(from, from_offset, to, to_offset, count);
  }
  size_t programs_built() const override { return real_->programs_built(); }
  void finish() override { real_->finish(); }

 private:
  std::shared_ptr<Device> real_;
};

TEST_F(OpenCl, FitsItsWorkGroupsToTheDevice) {
  const auto small = std::make_shared<LimitedDevice>(device);
  small->limits.largest_group = 12;
  small->limits.is_cpu = false;  // So that a team of work-items shares each sum.
  backend = backend_on(small);
  const Tensor square = counting(DType::f32, {40, 40});
  for (const Node& node : {node_of(ops::MatMul{}, {square, square}), node_of(ops::Transpose{}, {square}),
                           node_of(ops::Reduce{}, {counting(DType::f32, {5, 300}), Tensor::list({1})})}) {
    EXPECT_EQ(run(node).reals(), reference::evaluate(node)[0].reals()) << node.op.name();
  }
  EXPECT_EQ(small->largest_launched_group, 8);
}

TEST_F(OpenCl, DeclinesATensorThatNoBufferCanHold) {
  const auto small = std::make_shared<LimitedDevice>(device);
  small->limits.largest_buffer = 64;
  const auto plan = [&](int64_t rows) {
    return backend_on(small)->plan(node_of(ops::Transpose{}, {counting(DType::f32, {rows, 4})}));
  };
  EXPECT_TRUE(std::holds_alternative<Recipe>(plan(4)));
  EXPECT_EQ(std::get<Refusal>(plan(5)).why, Why::device);
  EXPECT_THROW(device->memory()->allocate(device->traits().largest_buffer + 1), Unsupported);
}

TEST_F(OpenCl, DeclinesALaunchPastItsKernelsLimits) {
  const Program program{.users_source = "kernel void k(local int* part) { part[0] = 0; }"};
  const auto compile = [&](int64_t group, size_t local_bytes) {
    const Launch launch{.program = program,
                        .entry = "k",
                        .arguments = {local_memory(local_bytes)},
                        .global = {group},
                        .local = {group}};
    device->compile(std::make_shared<Schedule>(Schedule{"", {launch}}));
  };
  compile(1, 4);
  EXPECT_THAT([&] { compile(1, device->traits().local_memory + 1); },
              ThrowsMessage<Unsupported>(HasSubstr("bytes of local memory")));
  EXPECT_THAT([&] { compile(device->traits().largest_group + 1, 4); },
              ThrowsMessage<Unsupported>(HasSubstr("needs work-groups of")));
}

TEST(OpenClErrors, AreNamed) {
  EXPECT_EQ(error_name(-54), "CL_INVALID_WORK_GROUP_SIZE (-54)");
  EXPECT_EQ(error_name(-9999), "-9999");
}

// Only a GPU plans these, so here the simulator is taken for one. It would throw for an overrun or a race.
TEST(OpenClProduct, LargeTilesAreRightAndKeepToTheirMemory) {
  std::shared_ptr<Device> simulator;
  try {
    simulator = open_device("oclgrind");
  } catch (const BadInput& absent) {
    GTEST_SKIP() << absent.what();
  }
  DeviceTraits gpu = simulator->traits();
  gpu.is_gpu = true;
  const Node node =
      node_of(ops::Gemm{.transpose_b = true}, {counting(DType::f32, {71, 9}), counting(DType::f32, {67, 9})});
  const Launch launch = times_transpose(71, 67, 9, {input(0), input(1), output()}, DType::f32, gpu);
  ASSERT_EQ(product_name(launch), "product_large_tiles");
  const Kernel kernel = simulator->compile(std::make_shared<Schedule>(Schedule{"", {launch}}));
  EXPECT_EQ(run_on(*simulator, kernel, node).reals(), reference::evaluate(node)[0].reals());
}

TEST(OpenClWalk, DividesExactlyUpToItsLargestPosition) {
  for (const int64_t extent : {2, 3, 7, 64, 641, 65535, 65537, (1 << 29) + 1, (1 << 30) - 1}) {
    const Divisor by = Route{{{extent, {1}}}}.walk().by_extent[0];
    const int64_t last_multiple = INT32_MAX / extent * extent;
    for (const uint64_t number : Ints{0, extent - 1, extent, last_multiple - 1, last_multiple, INT32_MAX}) {
      EXPECT_EQ(number * by.multiplier >> 32 >> by.shift, number / extent) << number << " / " << extent;
    }
  }
}

TEST_F(OpenCl, OneProgramMovesEveryElementType) {
  for (const DType dtype : {DType::i8, DType::bf16, DType::f32, DType::f64}) {
    const Node node = node_of(ops::Transpose{{1, 0, 2}}, {counting(dtype, {2, 3, 4})});
    EXPECT_EQ(run(node), reference::evaluate(node)[0]) << printable(dtype);
  }
  EXPECT_EQ(device->programs_built(), 1);
}

TEST_F(OpenCl, RefusesSizesBeyondItsIndices) {
  const Plan plan = backend->plan(Node::of(ops::Unary{}, Operands({Operand{{DType::f32, {1 << 16, 1 << 16}}}})));
  EXPECT_EQ(std::get<Refusal>(plan).why, Why::shape);
}

TEST_F(OpenCl, KernelsReadAndWriteImportedHostMemoryInPlace) {
  if (device->memory()->traits().imports != host_pointer) GTEST_SKIP() << "the device has memory of its own";
  const Tensor x = Tensor::of_reals({DType::f32, {3}}, {-1, 2, -3});
  const auto host_x = host_memory()->allocate(x.bytes().size());
  const auto device_x = device->memory()->import_buffer(host_x);
  const auto device_y = device->memory()->allocate(2 * buffer_alignment)->slice(buffer_alignment, x.bytes().size());
  const auto host_y = host_memory()->import_buffer(device_y);

  // Nothing here refreshes or publishes, which would hide a driver that copies.
  host_x->write(0, x.bytes());
  launch(node_of(ops::Unary{}, {x}), {device_x.get()}, device_y.get());
  backend->finish();
  EXPECT_THAT(read(*host_y, x.type()).reals(), testing::ElementsAre(0, 2, 0));
}

TEST_F(OpenCl, SlicesShareBytesAndMayBeEmpty) {
  const auto whole = device->memory()->allocate(2 * buffer_alignment);
  whole->fill(0, whole->size(), std::byte{1});
  whole->slice(buffer_alignment, 3)->fill(1, 1, std::byte{2});
  whole->slice(2 * buffer_alignment, 0)->write(0, {});
  device->memory()->allocate(0)->slice(0, 0)->fill(0, 0, std::byte{3});
  EXPECT_THAT(read(*whole->slice(buffer_alignment, 3), {DType::u8, {3}}).integers(), testing::ElementsAre(1, 2, 1));
}

// Times 1 is the round trip. Times 1.5 lands on ties, and overflows; both products are exact in f32.
TEST_F(OpenCl, EverySixteenBitFloatLoadsExactlyAndStoresToNearestEven) {
  Tensor patterns(TensorType{DType::u16, {1 << 16}});
  for (int64_t i = 0; i < patterns.size(); ++i) patterns.set_integer(i, i);

  for (const DType dtype : {DType::f16, DType::bf16}) {
    for (const double factor : {1.0, 1.5}) {
      const Tensor x({dtype, patterns.shape()}, patterns.bytes());
      const Node node = node_of(ops::mul, {x, Tensor::of_reals({dtype, {}}, {factor})});
      const Tensor got = run(node);
      const Tensor expected = reference::evaluate(node)[0];
      for (int64_t i = 0; i < x.size(); ++i) {
        if (std::fpclassify(static_cast<float>(x.real(i))) == FP_SUBNORMAL) continue;  // A device may flush these.
        ASSERT_THAT(got.real(i), testing::NanSensitiveDoubleEq(expected.real(i))) << printable(dtype) << " " << i;
      }
    }
  }
}

TEST_F(OpenCl, AnIntegerMeanSurvivesASumThatOverflows) {
  const Tensor x = Tensor::of_integers({DType::i32, {3, 2}}, {INT32_MAX, INT32_MAX - 3, INT32_MIN, INT32_MIN, 4, -1});
  const Node node = node_of(ops::Reduce{ops::Reduce::Function::mean}, {x, Tensor::list({1})});
  EXPECT_THAT(run(node).integers(), testing::ElementsAre(INT32_MAX - 2, INT32_MIN, 1));
}

}  // namespace
}  // namespace assay::opencl
