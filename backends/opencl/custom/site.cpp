#include "backends/opencl/custom/site.h"

#include <algorithm>
#include <cctype>

#include "backends/opencl/custom/parameters.h"

namespace assay::opencl {
namespace {

using custom::Binding;
using custom::Dialect;
using custom::TensorFormat;
using custom::TensorPort;

// Among those that SimpleGPU's macros can tell a kernel.
std::optional<TensorFormat> format_with(const Permutation& order) {
  using enum TensorFormat;
  for (const TensorFormat format : {bfyx, byxf, yxfb, fyxb}) {
    if (custom::order_of(format, order.size()) == order) return format;
  }
  return std::nullopt;
}

int64_t batch_of(const Shape& shape) { return shape.size() == 2 || shape.size() == 4 ? shape[0] : 1; }

std::string_view letters_of(size_t rank, Dialect dialect, Site::Use use) {
  constexpr std::string_view all = "BFYX";
  if (dialect == Dialect::simple_gpu) return all.substr(0, rank);
  if (use != Site::Use::scalar && (rank == 1 || rank == 2)) return all.substr(2 - rank, rank);
  return all.substr(all.size() - rank);
}

}  // namespace

Site::Site(const custom::Layer& binding, const Node& at, std::span<const Permutation> held, bool varies)
    : layer(binding), node(at), op(*at.op.as<ops::Custom>()), is_split(at.inputs.size()) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    formats.inputs.push_back(identity_permutation(node.inputs.has(i) ? node.inputs.rank(i) : 0));
  }
  for (const TensorType& output : op.outputs) formats.outputs.push_back(identity_permutation(output.rank()));
  // Inputs first, since an output may follow one.
  for (const Binding::Kind kind : {Binding::Kind::input, Binding::Kind::output}) {
    for (const custom::Stage& stage : layer.stages) {
      for (const Binding& argument : stage.bindings) {
        if (argument.kind == kind) place(argument, held);
      }
    }
  }
  const auto bound = layer.formats();
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    if (node.has_output(i) && !bound.contains({true, i}))
      refuse(Why::other, layer.line, text("no kernel takes output {}", i));
  }
  if (layer.dialect == Dialect::mvcl) split_batch();
  if (!varies || op.outputs.empty()) return;
  variation = 1;
  for (const int64_t extent : op.outputs[0].shape) variation = (31 * variation + extent) % 1009;
}

void Site::place(const Binding& binding, std::span<const Permutation> held) {
  const TensorPort port = binding.tensor();
  const size_t rank = type(port, binding.line).rank();
  std::optional<Permutation> order = custom::order_of(binding.format, rank);
  if (!order)
    refuse(Why::shape, binding.line,
           text("attribute format: {} has rank {}, and cannot be {}", port, rank, binding.format));
  // An MVCL kernel has no way to learn another order, so there ANY keeps the model's own.
  if (binding.format == TensorFormat::any && layer.dialect == Dialect::simple_gpu && !held.empty()) {
    const Permutation& arriving = port.is_output ? formats.inputs[0] : held[port.index];
    if (arriving.size() == rank && format_with(arriving)) order = arriving;
  }
  (port.is_output ? formats.outputs : formats.inputs)[port.index] = *order;
}

void Site::split_batch() {
  std::optional<int64_t> batch;
  for (const auto& [port, format] : layer.formats()) {
    if (!port.is_output && format == TensorFormat::any) continue;
    const TensorType whole = type(port, layer.line);
    if (!batch) batch = port.is_output ? 1 : batch_of(whole.shape);
    if (*batch <= 1) return;
    const int64_t own = port.is_output && whole.rank() > 0 ? whole.shape[0] : batch_of(whole.shape);
    if (own != *batch && !port.is_output && node.inputs.is_constant(port.index)) continue;
    if (own != *batch)
      refuse(Why::shape, layer.line, text("{} is {}, and cannot be split into {} batch items", port, whole, *batch));
    if (!port.is_output) is_split[port.index] = true;
  }
  items = batch.value_or(1);
}

bool Site::has(TensorPort port) const {
  return port.is_output ? port.index < op.outputs.size() : node.inputs.has(port.index);
}

TensorType Site::type(TensorPort port, int line) const {
  if (!has(port)) refuse(Why::other, line, text("the node has no {}", port));
  TensorType logical = port.is_output ? op.outputs[port.index] : node.inputs.type(port.index);
  if (!port.is_output && op.formats) logical.shape = permuted(logical.shape, inverse(op.formats->inputs[port.index]));
  if (items > 1 && (port.is_output || is_split[port.index])) logical.shape[0] = 1;
  return logical;
}

TensorFormat Site::actual_format(TensorPort port) const {
  return format_with((port.is_output ? formats.outputs : formats.inputs)[port.index]).value_or(TensorFormat::bfyx);
}

PaddedLayout Site::layout(TensorPort port) const {
  PaddedLayout padded = PaddedLayout::compact(type(port, layer.line).shape, actual_format(port));
  const auto is_read = [&](std::string_view macro) {
    const std::string name = text("{}{}_{}", port.is_output ? "OUTPUT" : "INPUT", port.index, macro);
    return std::ranges::any_of(layer.stages.at(0).sources, [&](const custom::Source& source) {
      return source.text && source.text->find(name) != std::string::npos;
    });
  };
  const bool may_pad = layer.dialect == Dialect::simple_gpu && type(port, layer.line).rank() <= 4 &&
                       layer.formats().contains(port) && (!port.is_output || node.has_output(port.index));
  if (variation % 2 == 0 || !may_pad || !(is_read("PITCHES") || is_read("LOWER_PADDING"))) return padded;
  const int64_t own = variation / 2 + static_cast<int64_t>(port.index) + (port.is_output ? 1 : 0);
  padded.lower = {0, 0, own % 2, 1 + own / 2 % 2};
  padded.upper = {0, 0, own / 4 % 2, own % 3};
  return padded;
}

int64_t Site::extent(TensorPort port, char letter, Use use, int line) const {
  const Shape shape = type(port, line).shape;
  if (shape.size() > 4)
    refuse(Why::shape, line, text("{} has rank {}, so {} names none of its dimensions", port, shape.size(), letter));
  // OpenVINO counts an input's work sizes from the last axis, and sets the letters that are left over to 0.
  if (layer.dialect == Dialect::simple_gpu && use == Use::work_size && !port.is_output) {
    const size_t from_last = std::string_view("XYFB").find(static_cast<char>(std::toupper(letter)));
    const bool is_there = from_last < shape.size() && (from_last == 0 || from_last < op.outputs.at(0).shape.size());
    return is_there ? shape[shape.size() - 1 - from_last] : 0;
  }
  const size_t axis = letters_of(shape.size(), layer.dialect, use).find(static_cast<char>(std::toupper(letter)));
  return axis == std::string::npos ? 1 : shape[axis];
}

Ints Site::sizes(const std::string& expressions, TensorPort port, int line, std::string_view attribute, Use use) const {
  try {
    return custom::Sizes(expressions).evaluate([&](const std::string& name) -> std::optional<custom::Number> {
      if (custom::is_dimension_letter(name)) return extent(port, name[0], use, line);
      if (const auto axis = custom::input_extent_named(name)) return extent({}, "BFYX"[*axis], Use::size, line);
      return numeric_parameter(op.parameters, name);
    });
  } catch (const custom::SizeError& error) {
    refuse(Why::shape, line,
           text("attribute {}: \"{}\" fails for {}: {}", attribute, expressions, type(port, line).shape, error.what()));
  }
}

std::optional<size_t> Site::data_input(const std::string& name) const {
  if (op.parameters.contains(name)) return std::nullopt;
  const std::string_view onnx_name = name == "weights" ? "W" : name == "biases" ? "B" : std::string_view(name);
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    if (node.inputs.has(i) && equal_ignoring_case(op.schema().input(i).name, onnx_name)) return i;
  }
  return std::nullopt;
}

Tensor Site::data_attribute(const Binding& binding) const {
  if (const auto found = op.parameters.find(binding.source); found != op.parameters.end()) {
    if (const auto* tensor = std::get_if<Tensor>(&found->second)) return *tensor;
    if (const auto* reals = std::get_if<Floats>(&found->second)) {
      return Tensor::of_reals({DType::f32, {std::ssize(*reals)}}, {reals->begin(), reals->end()});
    }
    if (const auto* integers = std::get_if<Ints>(&found->second))
      return Tensor::of_integers({DType::i32, {std::ssize(*integers)}}, *integers);
  }
  refuse(Why::attribute, binding.line, text("the node has no constant named {}", binding.source));
}

void Site::refuse(Why why, int line, std::string_view cause) const {
  throw Unsupported(why, text("{}: {}", layer.place(line), cause));
}

bool fits(const custom::Layer& layer, std::span<const Permutation> held) {
  const auto formats = layer.formats();
  return std::all_of(formats.begin(), formats.end(), [&](const auto& entry) {
    const TensorPort port = entry.first;
    if (port.is_output || entry.second == TensorFormat::any || port.index >= held.size()) return true;
    return custom::order_of(entry.second, held[port.index].size()) == held[port.index];
  });
}

}  // namespace assay::opencl
