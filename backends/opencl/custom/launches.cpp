#include "backends/opencl/custom/launches.h"

#include <algorithm>
#include <cmath>

#include "backends/opencl/custom/kernel_text.h"
#include "backends/opencl/custom/parameters.h"
#include "engine/backend/custom_host.h"

namespace assay::opencl {
namespace {

using custom::Binding;
using custom::Dialect;
using custom::Number;
using custom::Stage;
using custom::TensorPort;
using Kind = Binding::Kind;

Signature signature_of(const custom::Layer& layer, const Stage& stage, const Program& program, Device& device) {
  try {
    return device.signature(program, stage.entry);
  } catch (const BadKernel& error) {
    throw BadKernel(text("{}: {}", layer.place(stage.line), error.what()));
  }
}

// Of "float4*" and the like. None for a type of the user's own.
std::optional<DType> element_type(std::string_view type) {
  const std::string_view name = type.substr(0, type.find_first_of("0123456789*"));
  const std::map<std::string_view, DType> more{{"double", DType::f64},
                                               {"short", DType::i16},
                                               {"ushort", DType::u16},
                                               {"uint", DType::u32},
                                               {"ulong", DType::u64}};
  if (more.contains(name)) return more.at(name);
  const auto* found =
      std::find_if(all_dtypes.begin(), all_dtypes.end(), [&](DType dtype) { return opencl_type(dtype) == name; });
  return found == all_dtypes.end() || name.empty() ? std::nullopt : std::optional(*found);
}

bool suits(const Binding& binding, const Parameter& parameter) {
  if (binding.kind == Kind::local_data) return parameter.space == Parameter::Space::local;
  if (!binding.is_scalar()) return parameter.space == Parameter::Space::global;
  const DType dtype = element_type(parameter.type).value_or(binding.kind == Kind::int_scalar ? DType::i32 : DType::f32);
  return parameter.space == Parameter::Space::value && size_of(dtype) == 4 &&
         is_float(dtype) == (binding.kind == Kind::float_scalar);
}

// "I.X", "O.f" or "I1.Y".
std::optional<TensorPort> tensor_named(std::string_view source, size_t default_port) {
  const size_t dot = source.find('.');
  if (dot == std::string::npos || source.find_first_of("IO") != 0 ||
      !custom::is_dimension_letter(source.substr(dot + 1))) {
    return std::nullopt;
  }
  if (dot == 1) return TensorPort{source[0] == 'O', default_port};
  const Number port = custom::parse_number(source.substr(1, dot - 1)).value_or(0.0F);
  if (!std::holds_alternative<int64_t>(port)) return std::nullopt;
  return TensorPort{source[0] == 'O', static_cast<size_t>(std::get<int64_t>(port))};
}

class Scheduler {
 public:
  Scheduler(const Site& site, Device& device) : site_(site), layer_(site.layer), device_(device) {}

  Schedule run() && {
    Strings entries;
    for (const Stage& stage : layer_.stages) {
      schedule_.launches.push_back(launch_of(stage));
      entries.push_back(stage.entry);
    }
    schedule_.implementation = "custom:" + join(entries, "+");
    return std::move(schedule_);
  }

 private:
  Launch launch_of(const Stage& stage) {
    Launch launch{.entry = stage.entry};
    set_work_sizes(stage.work, launch);
    size_t local_bytes = 0;
    for (const Binding& binding : stage.bindings) {
      const Argument& argument = launch.arguments.emplace_back(argument_for(binding));
      local_bytes += argument.kind == Argument::Kind::local ? argument.index : 0;
    }
    if (local_bytes > device_.traits().local_memory) {
      site_.refuse(Why::device, stage.line,
                   text("the kernel needs {} bytes of local memory, and {} has {}", local_bytes, device_.traits().name,
                        device_.traits().local_memory));
    }

    launch.program = layer_.dialect == Dialect::mvcl ? program_of(stage) : program_of(stage, site_, launch);
    if (launch.local.empty()) launch.local = some_local_size(launch.global);
    const Signature parameters = signature_of(layer_, stage, launch.program, device_);
    if (parameters.size() != stage.bindings.size()) {
      throw BadKernel(text("{}: attribute arg-index: {} has {} arguments, and {} are bound", layer_.place(stage.line),
                           stage.entry, parameters.size(), stage.bindings.size()));
    }
    for (size_t i = 0; i < parameters.size(); ++i) check_argument(stage.bindings[i], parameters[i]);
    return launch;
  }

  void set_work_sizes(const custom::WorkSizes& work, Launch& launch) const {
    const std::string global =
        work.global.empty() ? std::to_string(site_.type({true, 0}, work.line).size()) : work.global;
    launch.global = site_.sizes(global, work.dim, work.line, "global", Site::Use::work_size);
    if (work.local.empty()) return;
    launch.local = site_.sizes(work.local, work.dim, work.line, "local", Site::Use::work_size);

    const DeviceTraits& device = device_.traits();
    for (size_t i = 0; i < launch.local.size(); ++i) {
      if (launch.global[i] % launch.local[i] != 0) {
        site_.refuse(Why::shape, work.line,
                     text("the global size {} is not a multiple of the local size {}", launch.global, launch.local));
      }
    }
    int64_t group = 1;
    for (size_t i = 0; i < launch.local.size(); ++i) {
      group *= launch.local[i];
      if (group > device.largest_group || static_cast<size_t>(launch.local[i]) > device.largest_group_sides.at(i)) {
        site_.refuse(Why::device, work.line, text("the local size {} is too large for {}", launch.local, device.name));
      }
    }
  }

  // A right kernel works with any that a driver may choose. Empty leaves it to this device's.
  Ints some_local_size(const Ints& global) const {
    const int64_t wanted = std::array<int64_t, 3>{0, 4, 64}.at(site_.variation % 3);
    Ints local;
    for (int64_t room = device_.traits().fitted_group(wanted); room > 0 && local.size() < global.size();) {
      int64_t side = std::min(room, static_cast<int64_t>(device_.traits().largest_group_sides.at(local.size())));
      while (global[local.size()] % side != 0) --side;
      local.push_back(side);
      room /= side;
    }
    return local;
  }

  Argument argument_for(const Binding& binding) {
    switch (binding.kind) {
      case Kind::input:
      case Kind::output: return tensor(binding);
      case Kind::input_buffer:
      case Kind::output_buffer: return temporary(binding);
      case Kind::internal: return schedule_.scratch(size(binding) * size_of(site_.type({}, binding.line).dtype));
      case Kind::local_data: return local_memory(size(binding));
      case Kind::float_scalar: return value(static_cast<float>(custom::real_of(scalar(binding))));
      case Kind::int_scalar: return value(whole_scalar(binding));
      case Kind::data: break;
    }
    const std::optional<size_t> port = site_.data_input(binding.source);
    return port ? input(*port) : schedule_.constant(site_.data_attribute(binding));
  }

  size_t size(const Binding& binding) const { return site_.sizes(binding.size, binding.dim, binding.line, "size")[0]; }

  Argument tensor(const Binding& binding) {
    const TensorPort port = binding.tensor();
    const TensorType type = site_.type(port, binding.line);
    if (opencl_type(type.dtype).empty())
      site_.refuse(Why::dtype, binding.line, text("custom layers take no {}", type.dtype));
    if (!port.is_output) return input(port.index);
    return site_.node.has_output(port.index) ? output(port.index) : schedule_.scratch(type.byte_size());
  }

  Argument temporary(const Binding& binding) {
    const size_t bytes = size(binding);
    const size_t id = binding.port.value_or(0);
    if (!temporaries_.contains(id)) temporaries_[id] = schedule_.scratch(bytes);
    const size_t first = schedule_.scratch_sizes[temporaries_[id].index];
    if (first != bytes) {
      site_.refuse(
          Why::shape, binding.line,
          text("attribute size: the buffer {} has {} bytes here, and {} at its first mention", id, bytes, first));
    }
    return temporaries_[id];
  }

  Number scalar(const Binding& binding) const {
    const std::string& source = binding.source;
    std::optional<Number> number;
    if (const auto found = site_.op.parameters.find(source); found != site_.op.parameters.end()) {
      number = binding.port ? item(binding, found->second) : numeric_parameter(site_.op.parameters, source);
    } else if (const std::optional<TensorPort> port = tensor_named(source, binding.port.value_or(0))) {
      number = site_.extent(*port, source.back(), Site::Use::scalar, binding.line);
    } else if (!binding.port) {
      number = custom::parse_number(source);
    }
    if (!number)
      site_.refuse(Why::attribute, binding.line,
                   text("attribute source: the node has no numeric parameter {}", source));
    return *number;
  }

  std::optional<Number> item(const Binding& binding, const AttributeValue& list) const {
    const Strings items = items_of(list);
    if (!is_list(list) || *binding.port >= items.size()) {
      site_.refuse(Why::attribute, binding.line,
                   text("attribute port-index: {}={} is no list with an item {}", binding.source, list, *binding.port));
    }
    return custom::parse_number(items[*binding.port]);
  }

  int32_t whole_scalar(const Binding& binding) const {
    const double number = custom::real_of(scalar(binding));
    if (number != std::trunc(number) || number < INT32_MIN || number > INT32_MAX) {
      site_.refuse(Why::attribute, binding.line,
                   text("attribute type: {} is {}, which is no int", binding.source, number));
    }
    return static_cast<int32_t>(number);
  }

  void check_argument(const Binding& binding, const Parameter& parameter) const {
    if (!suits(binding, parameter)) {
      throw BadKernel(text("{}: attribute type: {} does not suit the argument {}{} {}", layer_.place(binding.line),
                           custom::kind_names[static_cast<size_t>(binding.kind)],
                           parameter.space == Parameter::Space::local ? "__local " : "", parameter.type,
                           parameter.name));
    }
    const std::optional<DType> taken = element_type(parameter.type);
    if (!taken || !(binding.is_tensor() || binding.kind == Kind::data)) return;
    // Integers may stand for the bits of other elements of their size, and for any packed constant.
    const DType given = dtype_of(binding);
    if (is_float(*taken) ? given == *taken : size_of(given) == size_of(*taken) || binding.kind == Kind::data) return;
    site_.refuse(Why::dtype, binding.line,
                 text("the kernel takes {} {}, and the tensor is {}", parameter.type, parameter.name, given));
  }

  DType dtype_of(const Binding& binding) const {
    if (binding.is_tensor()) return site_.type(binding.tensor(), binding.line).dtype;
    const std::optional<size_t> port = site_.data_input(binding.source);
    return port ? site_.node.inputs.dtype(*port) : site_.data_attribute(binding).dtype();
  }

  const Site& site_;
  const custom::Layer& layer_;
  Device& device_;
  Schedule schedule_;
  std::map<size_t, Argument> temporaries_;
};

bool has_f16_tensor(const Node& node) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs.has(i) && node.inputs.dtype(i) == DType::f16) return true;
  }
  return std::any_of(node.outputs.begin(), node.outputs.end(),
                     [](const auto& type) { return type && type->dtype == DType::f16; });
}

}  // namespace

custom::Layer as_declared(custom::Layer layer, const Node& node, Device& device) {
  for (Stage& stage : layer.stages) {
    if (!device.traits().has_f16 &&
        computes_in_half(stage, layer.dialect == Dialect::simple_gpu && has_f16_tensor(node))) {
      throw Unsupported(Why::dtype, text("{}: {} computes in half, and {} lacks cl_khr_fp16", layer.place(stage.line),
                                         stage.entry, device.traits().name));
    }
    if (layer.dialect != Dialect::mvcl) continue;
    std::vector<Binding> declared;
    for (const Parameter& parameter : signature_of(layer, stage, program_of(stage), device)) {
      const auto found = std::find_if(stage.bindings.begin(), stage.bindings.end(),
                                      [&](const Binding& binding) { return binding.name == parameter.name; });
      if (found == stage.bindings.end()) {
        throw BadKernel(text("{}: attribute arg-name: nothing is bound to the argument {} of {}",
                             layer.place(stage.line), parameter.name, stage.entry));
      }
      declared.push_back(*found);
    }
    stage.bindings = std::move(declared);
  }
  return layer;
}

Schedule schedule_at(const Site& site, Device& device) { return Scheduler(site, device).run(); }

}  // namespace assay::opencl
