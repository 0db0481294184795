#include "backends/onednn/program/program.h"

#include <stdexcept>

namespace assay::onednn {
namespace {

using DataType = dnnl::memory::data_type;

constexpr DTypeSet real_dtypes{DType::f32, DType::f16, DType::bf16};
constexpr DTypeSet byte_dtypes{DType::i8, DType::u8, DType::boolean};

DataType data_type(DType dtype) {
  switch (dtype) {
    case DType::f32: return DataType::f32;
    case DType::f16: return DataType::f16;
    case DType::bf16: return DataType::bf16;
    case DType::i32: return DataType::s32;
    case DType::i8: return DataType::s8;
    case DType::u8:
    case DType::boolean: return DataType::u8;
    default: throw std::logic_error(text("{} was handed to oneDNN", dtype));
  }
}

}  // namespace

Memory plain(const View& view) {
  if (view.rank() > DNNL_MAX_NDIMS) {
    throw Unsupported(Why::shape, text("this needs {} axes, and oneDNN has at most {}", view.rank(), DNNL_MAX_NDIMS));
  }
  const auto width = static_cast<int64_t>(size_of(view.dtype));
  Memory memory{view.storage, Desc(view.shape, data_type(view.dtype), view.strides), view.offset * width, view.advance};
  for (int64_t& step : memory.advance) step *= width;
  return memory;
}

Desc any_format(const Shape& shape) { return {shape, DataType::f32, dnnl::memory::format_tag::any}; }
Desc dense_format(const Shape& shape) { return {shape, DataType::f32, row_major_strides(shape)}; }

dnnl::reorder::primitive_desc describe_reorder(const Desc& from, const Desc& to) {
  return {cpu_engine(), from, cpu_engine(), to, with_fixed_settings({})};
}

size_t Program::store(Storage storage) {
  listing_.storages.push_back(std::move(storage));
  return listing_.storages.size() - 1;
}

size_t Program::store_port(Storage::Kind kind, size_t port, const TensorType& type, std::optional<Tensor> value) {
  for (size_t id = 0; id < listing_.storages.size(); ++id) {
    if (listing_.storages[id].kind == kind && listing_.storages[id].port == port) return id;
  }
  return store({kind, type.byte_size(), port, std::move(value)});
}

View Program::input(size_t port) {
  const Operands& inputs = node_.inputs;
  const auto value = inputs.is_constant(port) ? std::optional(inputs.value(port)) : std::nullopt;
  return View::whole(store_port(Storage::Kind::input, port, inputs.type(port), value), inputs.type(port));
}

View Program::output(size_t port) {
  return View::whole(store_port(Storage::Kind::output, port, node_.output(port), std::nullopt), node_.output(port));
}

View Program::widened_input(size_t port, DTypeSet accepted) {
  View stored = input(port);
  if (stored.dtype == DType::f32) return stored;
  if (stored.dtype == DType::f64) throw Unsupported(Why::dtype, "oneDNN has no f64 arithmetic on the CPU");
  if (!accepted.contains(stored.dtype)) {
    throw Unsupported(Why::dtype,
                      text("oneDNN computes integers in f32 and saturates, so {} would be inexact", stored.dtype));
  }
  View widened = temporary(stored.shape);
  convert(stored, widened);
  return widened;
}

View Program::real_input(size_t port) { return widened_input(port, real_dtypes); }
View Program::comparable_input(size_t port) { return widened_input(port, real_dtypes | byte_dtypes); }

std::optional<View> Program::optional_real_input(size_t port) {
  return node_.inputs.has(port) ? std::optional(real_input(port)) : std::nullopt;
}

View Program::real_output(size_t port) {
  View stored = output(port);
  if (stored.dtype == DType::f32) return stored;
  return pending_conversions_.emplace_back(temporary(stored.shape), stored).first;
}

void Program::convert(const View& from, const View& to) {
  if (!to.empty()) reorder(plain(from.flat()), plain(to.flat()));
}

View Program::temporary(const Shape& shape, DType dtype) {
  const TensorType type{dtype, shape};
  return View::whole(store({Storage::Kind::temporary, type.byte_size()}), type);
}

Memory Program::temporary(const Desc& desc) { return {store({Storage::Kind::temporary, desc.get_size()}), desc}; }

View Program::literal(const Tensor& value) {
  return View::whole(store({.kind = Storage::Kind::literal, .bytes = value.bytes().size(), .value = value}),
                     value.type());
}

View Program::scalar(double value, DType dtype) { return literal(Tensor::of_reals({dtype, {}}, {value})); }

void Program::add(Step step) { listing_.blocks.back().steps.push_back(std::move(step)); }

void Program::reorder(const Memory& from, const Memory& to) {
  add({describe_reorder(from.desc, to.desc), {{DNNL_ARG_FROM, from}}, {{DNNL_ARG_TO, to}}});
}

Memory Program::in_format(const View& view, const Desc& desc) {
  Memory given = plain(view);
  if (given.desc == desc) return given;
  Memory wanted = temporary(desc);
  reorder(given, wanted);
  return wanted;
}

void Program::loop(Schedule schedule, const std::optional<View>& control, const std::function<void()>& body) {
  if (listing_.blocks.back().loop) throw std::logic_error("a loop was planned inside another");
  listing_.blocks.push_back({Loop{std::move(schedule), control, listing_.storages.size()}});
  body();
  listing_.blocks.emplace_back();
}

void Program::repeat(int64_t count, const std::function<void()>& body) {
  const auto count_up = [count](const Ints&, const Pass& pass) {
    for (int64_t i = 0; i < count; ++i) pass({i});
  };
  loop(count_up, std::nullopt, body);
}

Listing Program::finish() {
  for (const auto& [computed, stored] : pending_conversions_) convert(computed, stored);
  return std::move(listing_);
}

}  // namespace assay::onednn
