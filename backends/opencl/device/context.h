#pragma once

#include <functional>
#include <map>

#include "backends/opencl/device/bindings.h"
#include "backends/opencl/device/schedule.h"

namespace assay::opencl {

// An OpenCL context, its one in-order queue, and the programs built in it so far.
class Context {
 public:
  Context(const cl::Device& device, DeviceTraits traits);
  Context(const Context&) = delete;
  // A driver may still be compiling a kernel in a thread of its own, which must not outlive the process's statics.
  ~Context() { queue_.finish(); }

  const cl::Context& handle() const { return context_; }
  const cl::CommandQueue& queue() const { return queue_; }
  size_t programs_built() const { return programs_.size(); }

  // Builds the program if it is new. Other layers share the function, so each launch must bind its arguments anew.
  cl::Kernel function(const Program& program, const std::string& entry);
  // The same. Throws Unsupported if the launch passes a limit that the device sets for this kernel.
  cl::Kernel function_for(const Launch& launch);
  Signature signature(const Program& program, const std::string& entry);

 private:
  struct Function {
    cl::Kernel kernel;
    size_t largest_group = 0;
    size_t own_local_memory = 0;  // What it declares itself, without its __local arguments.
  };
  struct BuiltProgram {
    cl::Program program;
    std::map<std::string, Function> functions;
  };

  const Function& find(const Program& program, const std::string& entry);
  cl::Program build(const Program& program) const;

  cl::Device device_;
  DeviceTraits traits_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::map<Program, BuiltProgram> programs_;
};

// Starts every repetition of a launch. `handle_for` is asked for the arguments that are buffers.
void enqueue(const cl::CommandQueue& queue, const Launch& launch, cl::Kernel& function,
             const std::function<cl_mem(const Argument&)>& handle_for);

}  // namespace assay::opencl
