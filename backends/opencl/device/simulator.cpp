#include "backends/opencl/device/simulator.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "backends/opencl/device/context.h"
#include "backends/opencl/device/oclgrind_log.h"

namespace assay::opencl {
namespace {

constexpr size_t log_capacity = 8 << 20;
// Oclgrind has 65,535 buffer addresses, and keeps a shadow of each buffer.
constexpr size_t most_buffers = 2000;

// A file in memory that cannot grow, so that a kernel which errs in an endless loop fills no disk.
class Log {
 public:
  Log() : file_(memfd_create("oclgrind", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    if (file_ < 0) throw DeviceError(text("cannot make Oclgrind's log: {}", std::strerror(errno)));
    setenv("OCLGRIND_LOG", text("/proc/self/fd/{}", file_).c_str(), 1);
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_UNINITIALIZED", "1", 1);
    setenv("OCLGRIND_MAX_ERRORS", "2000000000", 1);  // It counts them over the whole process.
  }
  Log(const Log&) = delete;
  ~Log() { close(file_); }

  // Once a context has opened the file, which empties it.
  void bound() const {
    if (ftruncate(file_, log_capacity) == 0) fcntl(file_, F_ADD_SEALS, F_SEAL_GROW);
  }

  std::string read() const {
    char first = '\0';
    if (pread(file_, &first, 1, 0) != 1 || first == '\0') return {};
    std::string written(log_capacity, '\0');
    written.resize(std::max<ssize_t>(0, pread(file_, written.data(), written.size(), 0)));
    return written.substr(0, written.find('\0'));
  }

 private:
  int file_;
};

// Oclgrind sees an overrun only where a whole allocation ends, so each tensor gets one of exactly its size. A buffer at
// the address of a freed one would inherit its record of what has been initialised, so none is freed before the
// context.
class Simulation {
 public:
  Simulation(const cl::Device& device, const DeviceTraits& traits) : context_(device, traits) { log_.bound(); }

  Context& context() { return context_; }
  size_t programs_built() const { return context_.programs_built(); }
  bool is_spent() const { return has_report_ || kept_.size() > most_buffers; }

  void run(const Schedule& schedule, const Buffers& buffers) {
    using Kind = Argument::Kind;
    std::map<std::pair<Kind, size_t>, cl::Buffer> placed;
    for (size_t i = 0; i < buffers.inputs.size(); ++i)
      placed[{Kind::input, i}] = copy_of(buffers.inputs[i], CL_MEM_READ_ONLY);
    for (size_t i = 0; i < buffers.outputs.size(); ++i) {
      placed[{Kind::output, i}] = copy_of(buffers.outputs[i], CL_MEM_READ_WRITE);
    }
    for (size_t i = 0; i < schedule.constants.size(); ++i) {
      placed[{Kind::constant, i}] = holding(schedule.constants[i].bytes(), CL_MEM_READ_ONLY);
    }
    for (size_t i = 0; i < schedule.scratch_sizes.size(); ++i) {
      placed[{Kind::scratch, i}] = allocate(schedule.scratch_sizes[i], CL_MEM_READ_WRITE);
    }

    for (const Launch& launch : schedule.launches) {
      cl::Kernel function = context_.function(launch.program, launch.entry);
      enqueue(context_.queue(), launch, function,
              [&](const Argument& argument) { return placed[{argument.kind, argument.index}](); });
      check(context_.queue().finish(), "simulating " + launch.entry);
      if (const std::string log = log_.read(); !log.empty()) {
        has_report_ = true;
        throw_oclgrind_report(log, source_of(launch.program));
      }
    }
    for (size_t i = 0; i < buffers.outputs.size(); ++i) {
      Buffer* output = buffers.outputs[i];
      if (output == nullptr || output->size() == 0) continue;
      check(context_.queue().enqueueReadBuffer(placed[{Kind::output, i}], CL_TRUE, 0, output->size(),
                                               output->host_address()),
            "reading a buffer");
    }
  }

 private:
  cl::Buffer allocate(size_t size, cl_mem_flags flags) {
    if (size == 0) return {};
    return kept_.emplace_back(
        create<cl::Buffer>(text("allocating {} bytes", size), context_.handle(), flags, size, nullptr));
  }

  cl::Buffer holding(std::span<const std::byte> bytes, cl_mem_flags flags) {
    cl::Buffer buffer = allocate(bytes.size(), flags);
    if (!bytes.empty()) {
      check(context_.queue().enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes.size(), bytes.data()), "writing a buffer");
    }
    return buffer;
  }

  cl::Buffer copy_of(const Buffer* host, cl_mem_flags flags) {
    return host != nullptr ? holding({host->host_address(), host->size()}, flags) : cl::Buffer();
  }

  Log log_;
  Context context_;
  std::vector<cl::Buffer> kept_;
  bool has_report_ = false;
};

// Its tensors lie in ordinary memory, and enter the simulation for one layer at a time.
class Simulator final : public Device, public std::enable_shared_from_this<Simulator> {
 public:
  Simulator(cl::Device device, DeviceTraits traits) : device_(std::move(device)), traits_(std::move(traits)) {}

  const DeviceTraits& traits() const override { return traits_; }
  std::shared_ptr<TensorFactory> memory() const override { return host_memory(); }
  size_t programs_built() const override { return simulation_ ? simulation_->programs_built() : 0; }
  void finish() override {}

  Signature signature(const Program& program, const std::string& entry) override {
    return simulation().context().signature(program, entry);
  }

  Kernel compile(std::shared_ptr<const Schedule> schedule) override {
    for (const Launch& launch : schedule->launches) simulation().context().function_for(launch);
    return
        [self = shared_from_this(), schedule](const Buffers& buffers) { self->simulation().run(*schedule, buffers); };
  }

  void copy(const Buffer& from, size_t from_offset, Buffer& to, size_t to_offset, size_t count) override {
    if (count > 0) from.read(from_offset, {to.host_address() + to_offset, count});
  }

 private:
  Simulation& simulation() {
    if (!simulation_ || simulation_->is_spent()) simulation_.emplace(device_, traits_);
    return *simulation_;
  }

  cl::Device device_;
  DeviceTraits traits_;
  std::optional<Simulation> simulation_;
};

void* open_library() {
  for (const char* folder : {"", "/usr/lib/oclgrind/", "/usr/lib64/oclgrind/", "/usr/local/lib/"}) {
    if (void* library = dlopen(text("{}liboclgrind-rt-icd.so", folder).c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  throw BadInput("Oclgrind is absent: install oclgrind, or put the folder of liboclgrind-rt-icd.so in LD_LIBRARY_PATH");
}

}  // namespace

cl::Device load_oclgrind() {
  // What the loader does for a registered driver. From then on, the objects themselves lead each call to it.
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(open_library(), "clGetExtensionFunctionAddress"));
  const auto list =
      reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr);
  if (list == nullptr) throw BadInput("liboclgrind-rt-icd.so is not an OpenCL driver");
  cl_platform_id platform = nullptr;
  check(list(1, &platform, nullptr), "loading Oclgrind");
  cl_device_id device = nullptr;
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "finding Oclgrind's device");
  return cl::Device(device);
}

std::shared_ptr<Device> open_simulator(const cl::Device& device, DeviceTraits traits) {
  return std::make_shared<Simulator>(device, std::move(traits));
}

}  // namespace assay::opencl
