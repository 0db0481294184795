#include "backends/opencl/device/device.h"

#include <map>

#include "backends/opencl/device/choice.h"
#include "backends/opencl/device/memory.h"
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
  const bool has_wide_groups = type != CL_DEVICE_TYPE_CPU && device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() >= 256;
  return {.name = device.getInfo<CL_DEVICE_NAME>(),
          .vendor = device.getInfo<CL_DEVICE_VENDOR>(),
          .platform = platform_name,
          .driver = text("{} {}", platform_name, device.getInfo<CL_DRIVER_VERSION>()),
          .is_cpu = type == CL_DEVICE_TYPE_CPU,
          .is_gpu = type == CL_DEVICE_TYPE_GPU,
          .has_f64 = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
          .rounds_division_correctly =
              (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          .group_side = has_wide_groups ? 16 : 8};
}

std::vector<DeviceTraits> traits_of(const std::vector<cl::Device>& devices) {
  std::vector<DeviceTraits> traits;
  traits.reserve(devices.size());
  for (const cl::Device& device : devices) traits.push_back(traits_of(device));
  return traits;
}

// A schedule with its kernel functions and scratch buffers.
struct CompiledSchedule {
  cl::CommandQueue queue;
  std::shared_ptr<const Schedule> schedule;
  std::vector<cl::Kernel> functions;  // One for each launch. Other layers share them, so each launch binds anew.
  std::vector<std::shared_ptr<Buffer>> scratch;

  void operator()(const Buffers& buffers) {
    for (size_t i = 0; i < functions.size(); ++i) {
      const Launch& launch = schedule->launches[i];
      for (int count = 0; count < launch.repetitions; ++count) enqueue(launch, functions[i], buffers, count);
    }
  }

  void enqueue(const Launch& launch, cl::Kernel& function, const Buffers& buffers, int count) const {
    if (launch.items == 0) return;
    for (cl_uint position = 0; position < launch.arguments.size(); ++position) {
      const Argument& argument = launch.arguments[position];
      if (argument.kind == Argument::Kind::repetition) {
        check(function.setArg(position, count), "passing a repetition");
      } else if (count == 0) {
        check(bind(function, position, argument, buffers), "passing an argument");
      }
    }
    const cl::NDRange global(ceil_div(launch.items, launch.group_size) * launch.group_size);
    const cl_int status = queue.enqueueNDRangeKernel(function, cl::NullRange, global, cl::NDRange(launch.group_size));
    if (status != CL_SUCCESS) check(status, "starting " + launch.entry);
  }

  cl_int bind(cl::Kernel& function, cl_uint position, const Argument& argument, const Buffers& buffers) const {
    if (argument.kind == Argument::Kind::value) {
      return function.setArg(position, argument.bytes.size(), argument.bytes.data());
    }
    cl_mem handle = handle_of(buffer_for(argument, buffers));
    return function.setArg(position, sizeof(cl_mem), static_cast<const void*>(&handle));
  }

  const Buffer* buffer_for(const Argument& argument, const Buffers& buffers) const {
    const size_t index = argument.index;
    switch (argument.kind) {
      case Argument::Kind::input: return index < buffers.inputs.size() ? buffers.inputs[index] : nullptr;
      case Argument::Kind::output: return index < buffers.outputs.size() ? buffers.outputs[index] : nullptr;
      case Argument::Kind::scratch: return scratch[index].get();
      default: return nullptr;
    }
  }
};

class OpenDevice final : public Device {
 public:
  explicit OpenDevice(const cl::Device& device)
      : device_(device),
        traits_(traits_of(device)),
        context_(create<cl::Context>("opening " + traits_.name, device, nullptr, nullptr, nullptr)),
        queue_(create<cl::CommandQueue>("making a queue", context_, device, cl_command_queue_properties{0})),
        memory_(device_memory(queue_, traits_.is_cpu)) {}

  // A driver may still be compiling a kernel in a thread of its own, which must not outlive the process's statics.
  ~OpenDevice() override { queue_.finish(); }

  const DeviceTraits& traits() const override { return traits_; }
  std::shared_ptr<TensorFactory> memory() const override { return memory_; }
  size_t programs_built() const override { return programs_.size(); }
  void finish() override { check(queue_.finish(), "waiting for kernels"); }

  Kernel compile(std::shared_ptr<const Schedule> schedule) override {
    CompiledSchedule compiled{queue_, schedule};
    for (const Launch& launch : schedule->launches) compiled.functions.push_back(function_for(launch));
    for (const size_t size : schedule->scratch_sizes) compiled.scratch.push_back(memory_->allocate(size));
    return compiled;
  }

 private:
  struct BuiltProgram {
    cl::Program program;
    std::map<std::string, cl::Kernel> functions;
  };

  const cl::Kernel& function_for(const Launch& launch) {
    if (!programs_.contains(launch.program)) programs_.emplace(launch.program, BuiltProgram{build(launch.program)});
    BuiltProgram& built = programs_.at(launch.program);
    cl::Kernel& function = built.functions[launch.entry];
    if (function() == nullptr) {
      function = create<cl::Kernel>("finding " + launch.entry, built.program, launch.entry.c_str());
    }
    return function;
  }

  cl::Program build(const Program& program) const {
    auto built = create<cl::Program>("making a program", context_, source_of(program), false);
    const std::string options = build_options(program, traits_);
    const cl_int status = built.build(device_, options.c_str());
    if (status != CL_SUCCESS) {
      check(status, text("building {} with {}:\n{}", program.files.front(), options,
                         built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_)));
    }
    return built;
  }

  cl::Device device_;
  DeviceTraits traits_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::shared_ptr<TensorFactory> memory_;
  std::map<Program, BuiltProgram> programs_;
};

}  // namespace

std::shared_ptr<Device> open_device(std::string_view wanted) {
  const std::vector<cl::Device> devices = all_devices();
  return std::make_shared<OpenDevice>(devices.at(choose_device(traits_of(devices), wanted)));
}

std::vector<std::string> list_devices() { return device_lines(traits_of(all_devices())); }

}  // namespace assay::opencl
