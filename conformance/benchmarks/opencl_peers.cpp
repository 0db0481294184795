#include "conformance/benchmarks/opencl_peers.h"

#include "backends/opencl/device/memory.h"
#include "conformance/benchmarks/layers.h"

// After bindings.h, which chooses the version of OpenCL.
#include <clblast_c.h>

namespace assay::benchmarks {
namespace {

using opencl::check;

// Buffers of noise in the backend's memory, and a queue of their own.
struct Operands {
  std::vector<std::shared_ptr<Buffer>> buffers;
  cl::Context context;
  cl::CommandQueue queue;

  Operands(TensorFactory& memory, size_t count, const Shape& shape) {
    for (size_t i = 0; i < count; ++i) {
      const Tensor values = noise(shape, i);
      buffers.emplace_back(memory.allocate(values.bytes().size()))->write(0, values.bytes());
    }
    context = cl::Buffer(handle(0), true).getInfo<CL_MEM_CONTEXT>();
    queue = opencl::create<cl::CommandQueue>("making a queue", context, cl_command_queue_properties{0});
  }

  cl_mem handle(size_t index) const { return opencl::handle_of(buffers[index].get()); }
};

Prepared repeating(const Operands& operands, std::string implementation, std::function<cl_int()> start) {
  return {[operands, start = std::move(start)](int64_t times) {
            for (int64_t run = 0; run < times; ++run) check(start(), "starting a peer");
            check(operands.queue.finish(), "waiting for a peer");
          },
          std::move(implementation)};
}

constexpr int64_t copied_floats = int64_t{64} << 20;

Prepared driver_copy(TensorFactory& memory) {
  const Operands o(memory, 2, {copied_floats});
  return repeating(o, "clEnqueueCopyBuffer", [o] {
    return clEnqueueCopyBuffer(o.queue(), o.handle(0), o.handle(1), 0, 0, o.buffers[0]->size(), 0, nullptr, nullptr);
  });
}

Prepared kernel_copy(TensorFactory& memory) {
  const Operands o(memory, 2, {copied_floats});
  const std::string source =
      "kernel void copy(global const float4* x, global float4* y) { y[get_global_id(0)] = x[get_global_id(0)]; }";
  const auto program = opencl::create<cl::Program>("building the copy", o.context, source, true);
  auto copy = opencl::create<cl::Kernel>("finding the copy", program, "copy");
  for (cl_uint i = 0; i < 2; ++i) check(copy.setArg(i, cl::Buffer(o.handle(i), true)), "passing a buffer");
  return repeating(o, "float4 kernel", [o, copy] {
    return o.queue.enqueueNDRangeKernel(copy, cl::NullRange, cl::NDRange(copied_floats / 4), cl::NDRange(256));
  });
}

Prepared clblast_product(TensorFactory& memory, int64_t side) {
  const Operands o(memory, 3, {side, side});
  return repeating(o, "CLBlastSgemm", [o, n = static_cast<size_t>(side)] {
    cl_command_queue queue = o.queue();
    return CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, o.handle(0), 0, n,
                        o.handle(1), 0, n, 0, o.handle(2), 0, n, &queue, nullptr);
  });
}

}  // namespace

void add_opencl_peers(const Backend& backend) {
  const std::shared_ptr<TensorFactory> memory = backend.factories().front();
  if (memory->traits().name != "opencl") return;
  // The registry outlives the driver, so it must not own any of the driver's objects.
  TensorFactory* const unowned = memory.get();
  add_benchmark("peer/copy/driver", [=] { return driver_copy(*unowned); });
  add_benchmark("peer/copy/kernel", [=] { return kernel_copy(*unowned); });
  for (const int64_t side : {1024, 4096}) {
    add_benchmark(text("peer/CLBlast/{}", side), [=] { return clblast_product(*unowned, side); });
  }
}

}  // namespace assay::benchmarks
