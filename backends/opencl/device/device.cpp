#include "backends/opencl/device/device.h"

#include <climits>

#include "backends/opencl/device/choice.h"
#include "backends/opencl/device/context.h"
#include "backends/opencl/device/memory.h"
#include "backends/opencl/device/scratch.h"
#include "backends/opencl/device/simulator.h"
#include "backends/opencl/opencl.h"

namespace assay::opencl {
namespace {

// The loader and its drivers report having nothing as an error, which leaves these lists empty.
std::vector<cl::Device> all_devices() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

DeviceTraits traits_of(const cl::Device& device) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const std::string platform_name = platform.getInfo<CL_PLATFORM_NAME>();
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>() & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
  const bool has_wide_groups = type != CL_DEVICE_TYPE_CPU && device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() >= 256 &&
                               device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0) >= 256;
  return {.name = device.getInfo<CL_DEVICE_NAME>(),
          .vendor = device.getInfo<CL_DEVICE_VENDOR>(),
          .platform = platform_name,
          .driver = text("{} {}", platform_name, device.getInfo<CL_DRIVER_VERSION>()),
          .is_cpu = type == CL_DEVICE_TYPE_CPU,
          .is_gpu = type == CL_DEVICE_TYPE_GPU,
          .is_simulator = platform_name == "Oclgrind",
          .has_f16 = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp16") != std::string::npos,
          .has_f64 = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
          .rounds_division_correctly =
              (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          .group_side = has_wide_groups ? 16 : 8,
          .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
          .largest_group = static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()),
          .largest_group_sides = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>(),
          .local_memory = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
          .largest_buffer = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
          .slice_alignment = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / CHAR_BIT};
}

std::vector<DeviceTraits> traits_of(const std::vector<cl::Device>& devices) {
  std::vector<DeviceTraits> traits;
  traits.reserve(devices.size());
  for (const cl::Device& device : devices) traits.push_back(traits_of(device));
  return traits;
}

// A schedule with its kernel functions and buffers.
struct CompiledSchedule {
  cl::CommandQueue queue;
  std::shared_ptr<const Schedule> schedule;
  std::vector<cl::Kernel> functions;  // One for each launch.
  std::vector<Scratch> scratch;
  std::vector<std::shared_ptr<Buffer>> constants;

  void operator()(const Buffers& buffers) {
    for (Scratch& own : scratch) own.poison();
    for (size_t i = 0; i < functions.size(); ++i) {
      const Launch& launch = schedule->launches[i];
      enqueue(queue, launch, functions[i],
              [&](const Argument& argument) { return handle_of(buffer_for(argument, buffers)); });
      for (const Scratch& own : scratch) own.check(launch.entry, "a temporary buffer");
    }
  }

  const Buffer* buffer_for(const Argument& argument, const Buffers& buffers) const {
    const size_t index = argument.index;
    switch (argument.kind) {
      case Argument::Kind::input: return index < buffers.inputs.size() ? buffers.inputs[index] : nullptr;
      case Argument::Kind::output: return index < buffers.outputs.size() ? buffers.outputs[index] : nullptr;
      case Argument::Kind::scratch: return &scratch[index].buffer();
      case Argument::Kind::constant: return constants[index].get();
      default: return nullptr;
    }
  }
};

class OpenDevice final : public Device {
 public:
  OpenDevice(const cl::Device& device, const DeviceTraits& traits)
      : traits_(traits), context_(device, traits), memory_(device_memory(context_.queue(), traits)) {}

  const DeviceTraits& traits() const override { return traits_; }
  std::shared_ptr<TensorFactory> memory() const override { return memory_; }
  size_t programs_built() const override { return context_.programs_built(); }
  void finish() override { check(context_.queue().finish(), "waiting for kernels"); }

  Signature signature(const Program& program, const std::string& entry) override {
    return context_.signature(program, entry);
  }

  Kernel compile(std::shared_ptr<const Schedule> schedule) override {
    CompiledSchedule compiled{context_.queue(), schedule};
    for (const Launch& launch : schedule->launches) compiled.functions.push_back(context_.function_for(launch));
    for (const size_t size : schedule->scratch_sizes)
      compiled.scratch.emplace_back(*memory_, size, schedule->guards_scratch);
    for (const Tensor& values : schedule->constants) {
      compiled.constants.emplace_back(memory_->allocate(values.bytes().size()))->write(0, values.bytes());
    }
    return compiled;
  }

  void copy(const Buffer& from, size_t from_offset, Buffer& to, size_t to_offset, size_t count) override {
    if (count == 0) return;
    check(clEnqueueCopyBuffer(context_.queue()(), handle_of(&from), handle_of(&to), from_offset, to_offset, count, 0,
                              nullptr, nullptr),
          "copying between buffers");
  }

 private:
  DeviceTraits traits_;
  Context context_;
  std::shared_ptr<TensorFactory> memory_;
};

cl::Device find_device(std::string_view wanted) {
  if (equal_ignoring_case(wanted, "oclgrind")) return load_oclgrind();
  const std::vector<cl::Device> devices = all_devices();
  return devices.at(choose_device(traits_of(devices), wanted));
}

}  // namespace

std::shared_ptr<Device> open_device(std::string_view wanted) {
  const cl::Device device = find_device(wanted);
  const DeviceTraits traits = traits_of(device);
  return traits.is_simulator ? open_simulator(device, traits) : std::make_shared<OpenDevice>(device, traits);
}

std::vector<std::string> list_devices() { return device_lines(traits_of(all_devices())); }

}  // namespace assay::opencl
