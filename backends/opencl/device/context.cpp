#include "backends/opencl/device/context.h"

#include "engine/backend/custom_host.h"

namespace assay::opencl {
namespace {

// A user's program may be another one for each shape, and a long run must not keep them all.
constexpr size_t most_programs = 500;

cl::NDRange range_of(const Ints& sizes) {
  const auto size = [&](size_t axis) { return static_cast<size_t>(sizes[axis]); };
  switch (sizes.size()) {
    case 0: return cl::NullRange;
    case 1: return {size(0)};
    case 2: return {size(0), size(1)};
    default: return {size(0), size(1), size(2)};
  }
}

cl_int bind(cl::Kernel& function, cl_uint position, const Argument& argument,
            const std::function<cl_mem(const Argument&)>& handle_for) {
  if (argument.kind == Argument::Kind::value) {
    return function.setArg(position, argument.bytes.size(), argument.bytes.data());
  }
  if (argument.kind == Argument::Kind::local) return function.setArg(position, cl::Local(argument.index));
  cl_mem handle = handle_for(argument);
  return function.setArg(position, sizeof(cl_mem), static_cast<const void*>(&handle));
}

Parameter::Space space_of(cl_kernel_arg_address_qualifier qualifier) {
  if (qualifier == CL_KERNEL_ARG_ADDRESS_PRIVATE) return Parameter::Space::value;
  return qualifier == CL_KERNEL_ARG_ADDRESS_LOCAL ? Parameter::Space::local : Parameter::Space::global;
}

}  // namespace

Context::Context(const cl::Device& device, DeviceTraits traits)
    : device_(device),
      traits_(std::move(traits)),
      context_(create<cl::Context>("opening " + traits_.name, device, nullptr, nullptr, nullptr)),
      queue_(create<cl::CommandQueue>("making a queue", context_, device, cl_command_queue_properties{0})) {}

const Context::Function& Context::find(const Program& program, const std::string& entry) {
  auto found = programs_.find(program);
  if (found == programs_.end()) {
    if (programs_.size() >= most_programs)
      std::erase_if(programs_, [](const auto& built) { return built.first.is_users(); });
    found = programs_.emplace(program, BuiltProgram{build(program)}).first;
  }
  BuiltProgram& built = found->second;
  Function& function = built.functions[entry];
  if (function.kernel() == nullptr) {
    cl_int status = CL_SUCCESS;
    function.kernel = cl::Kernel(built.program, entry.c_str(), &status);
    if (status == CL_INVALID_KERNEL_NAME && program.is_users()) {
      throw BadKernel(text("attribute entry: the sources have no kernel {}; they have: {}", entry,
                           built.program.getInfo<CL_PROGRAM_KERNEL_NAMES>()));
    }
    check(status, "finding " + entry);
    // Now, since the local memory that OpenCL reports includes the arguments once they are set.
    function.own_local_memory = function.kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device_);
    function.largest_group = function.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_, &status);
    check(status, "reading the limits of " + entry);
  }
  return function;
}

cl::Kernel Context::function(const Program& program, const std::string& entry) { return find(program, entry).kernel; }

cl::Kernel Context::function_for(const Launch& launch) {
  const Function& function = find(launch.program, launch.entry);
  const auto group = static_cast<size_t>(launch.global.empty() ? launch.group_size : element_count(launch.local));
  // NVIDIA's driver is known to report 256 for kernels that it runs in larger groups.
  const bool is_understated = traits_.vendor.starts_with("NVIDIA") && function.largest_group == 256;
  const size_t largest_group = is_understated ? static_cast<size_t>(traits_.largest_group) : function.largest_group;
  if (group > largest_group) {
    throw Unsupported(Why::device, text("{} needs work-groups of {}, and {} allows it at most {}", launch.entry, group,
                                        traits_.name, largest_group));
  }
  size_t local_bytes = function.own_local_memory;
  for (const Argument& argument : launch.arguments) {
    if (argument.kind == Argument::Kind::local) local_bytes += argument.index;
  }
  if (local_bytes > traits_.local_memory) {
    throw Unsupported(Why::device, text("{} needs {} bytes of local memory, and {} has {}", launch.entry, local_bytes,
                                        traits_.name, traits_.local_memory));
  }
  return function.kernel;
}

Signature Context::signature(const Program& program, const std::string& entry) {
  const cl::Kernel kernel = function(program, entry);
  Signature parameters;
  for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i) {
    cl_int status = CL_SUCCESS;
    parameters.push_back({kernel.getArgInfo<CL_KERNEL_ARG_NAME>(i, &status),
                          kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i),
                          space_of(kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i))});
    check(status, "reading the arguments of " + entry);
  }
  return parameters;
}

cl::Program Context::build(const Program& program) const {
  auto built = create<cl::Program>("making a program", context_, source_of(program), false);
  const std::string options = build_options(program, traits_);
  const cl_int status = built.build(device_, options.c_str());
  if (status == CL_SUCCESS) return built;
  std::string log = built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
  log.erase(log.find_last_not_of('\n') + 1);
  if (program.is_users())
    throw BadKernel(text("the kernel does not compile on {}, with {}:\n{}", traits_.name, options, log));
  throw DeviceError(
      text("OpenCL error {} while building {} with {}:\n{}", error_name(status), program.files.front(), options, log));
}

void enqueue(const cl::CommandQueue& queue, const Launch& launch, cl::Kernel& function,
             const std::function<cl_mem(const Argument&)>& handle_for) {
  const bool is_flat = launch.global.empty();
  if (is_flat && launch.items == 0) return;
  const cl::NDRange global =
      is_flat ? cl::NDRange(ceil_div(launch.items, launch.group_size) * launch.group_size) : range_of(launch.global);
  const cl::NDRange local = is_flat ? cl::NDRange(launch.group_size) : range_of(launch.local);
  for (int count = 0; count < launch.repetitions; ++count) {
    for (cl_uint position = 0; position < launch.arguments.size(); ++position) {
      const Argument& argument = launch.arguments[position];
      if (argument.kind == Argument::Kind::repetition) {
        check(function.setArg(position, count), "passing a repetition");
      } else if (count == 0) {
        check(bind(function, position, argument, handle_for), "passing an argument");
      }
    }
    const cl_int status = queue.enqueueNDRangeKernel(function, cl::NullRange, global, local);
    if (status != CL_SUCCESS) check(status, "starting " + launch.entry);
  }
}

}  // namespace assay::opencl
