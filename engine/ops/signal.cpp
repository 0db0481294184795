#include "engine/ops/signal.h"

#include "engine/op/opset_nodes.h"

namespace assay::ops {
namespace {

constexpr Rule complex_parts{"complex_parts", "The last axis holds one real part or two, as onesided needs"};
constexpr Rule length_positive{"length_positive", "Lengths and steps are at least 1",
                               OpenRule{"ONNX does not say what a length below 1 gives"}};
constexpr Rule window_length{"window_length", "The window is as long as a frame"};
constexpr Rule frame_fits{"frame_fits", "The signal holds a frame",
                          OpenRule{"ONNX's formula gives no frames, or fewer, for so short a signal"}};
constexpr Rule band_range{"band_range", "The bands lie in rising order between 0 and half the sample rate",
                          OpenRule{"ONNX gives the edges no range"}};

constexpr Port length_port(std::string_view name) { return Port{name, dtypes::indices}.decides_shape(); }

int64_t one_integer(std::string_view name, const Operands& inputs, size_t input) {
  require_scalar(name, inputs.shape(input));
  return inputs.integers(input)[0];
}

int64_t positive_length(std::string_view name, int64_t length) {
  require(length >= 1, length_positive, "{} is {}", name, length);
  return length;
}

void require_real_or_complex(const Shape& shape) {
  require(shape.back() == 1 || shape.back() == 2, complex_parts, "the last axis has the extent {}", shape.back());
}

DType float_output(const Schema& schema, DType dtype) {
  require(dtype != DType::boolean, rules::attribute, "output_datatype is {}", dtype);
  if (!is_float(dtype)) throw Unsupported(Why::dtype, text("{} of {} is unsupported", schema.name, dtype));
  return dtype;
}

// Until opset 20 the axis was an attribute, with another default.
void read_dft_axis(ImportedNode& node) {
  node.new_inputs[DFT::axis] = Tensor::of_integers({DType::i64, {}}, {node.take<int64_t>("axis").value_or(1)});
}

void write_dft_axis(const KnownLayer& layer, ExportedNode& node) {
  node.attributes["axis"] = layer.has(DFT::axis) ? layer.inputs[DFT::axis]->constant->integer(0) : int64_t{-2};
  node.inputs.resize(layer.has(DFT::dft_length) ? 2 : 1);
}

std::optional<std::string> describe_fed_dft_axis(const KnownLayer& layer) {
  return layer.is_fed(DFT::axis) ? std::optional<std::string>(" with axis as an input") : std::nullopt;
}

}  // namespace

const Schema& DFT::schema() const {
  static const Schema schema{
      .name = "DFT",
      .rule_prefix = "dft",
      .oldest_opset = 17,
      .inputs = {{"input", dtypes::floats},
                 length_port("dft_length").optional(),
                 Port{"axis", {DType::i64}}.optional().decides_shape().holds(Role::axis)},
      .outputs = {{"output"}},
      .rules = {rules::rank, rules::axis_range, rules::scalar, complex_parts, length_positive, rules::size_overflow},
      .history = {{20, history::Before{read_dft_axis, write_dft_axis}}, {20, history::NewForm{describe_fed_dft_axis}}}};
  return schema;
}

void DFT::fields(Fields& f) {
  f("inverse", inverse);
  f("onesided", onesided);
}

size_t DFT::signal_axis(const Operands& inputs) const {
  const int64_t given = inputs.has(axis) ? one_integer("axis", inputs, axis) : -2;
  const size_t along = checked_axis(given, inputs.rank(input));
  require(along + 1 < inputs.rank(input), rules::axis_range, "axis {} holds the parts of each number", given);
  return along;
}

int64_t DFT::length(const Operands& inputs) const {
  const int64_t extent = inputs.shape(input)[signal_axis(inputs)];
  const int64_t implied = inverse && onesided ? checked_mul(2, extent - 1) : extent;
  return positive_length("the length",
                         inputs.has(dft_length) ? one_integer("dft_length", inputs, dft_length) : implied);
}

TensorTypes DFT::infer(const Operands& inputs) const {
  Shape shape = inputs.shape(input);
  require_rank("input", shape, 2);
  require_real_or_complex(shape);
  require(!onesided || shape.back() == (inverse ? 2 : 1), complex_parts, "with onesided the input must be {}",
          inverse ? "complex" : "real");
  shape[signal_axis(inputs)] = onesided && !inverse ? length(inputs) / 2 + 1 : length(inputs);
  shape.back() = onesided && inverse ? 1 : 2;
  return {{inputs.dtype(input), shape}};
}

const Schema& STFT::schema() const {
  static const Schema schema{.name = "STFT",
                             .rule_prefix = "stft",
                             .oldest_opset = 17,
                             .inputs = {{"signal", dtypes::floats},
                                        length_port("frame_step"),
                                        Port{"window"}.optional(),
                                        Port{"frame_length", {}, frame_step}.optional().decides_shape()},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, rules::scalar, complex_parts, length_positive, window_length,
                                       frame_fits, rules::size_overflow}};
  return schema;
}

void STFT::fields(Fields& f) { f("onesided", onesided); }

int64_t STFT::length(const Operands& inputs) {
  if (inputs.has(frame_length)) return one_integer("frame_length", inputs, frame_length);
  return inputs.has(window) ? inputs.shape(window)[0] : inputs.shape(signal)[1];
}

TensorTypes STFT::infer(const Operands& inputs) const {
  const Shape& shape = inputs.shape(signal);
  require_rank("signal", shape, 3, 3);
  if (inputs.has(window)) require_rank("window", inputs.shape(window), 1, 1);
  require_real_or_complex(shape);
  require(!onesided || shape.back() == 1,
          complex_parts.open_because("ONNX calls onesided impossible for a complex signal, yet makes it the default"),
          "with onesided the signal must be real");
  const int64_t step = positive_length("frame_step", one_integer("frame_step", inputs, frame_step));
  const int64_t frame = positive_length("the length of a frame", length(inputs));
  if (inputs.has(window)) require_shape("window", inputs, window, {frame}, window_length);
  require(frame <= shape[1], frame_fits, "a frame has {} samples, and the signal {}", frame, shape[1]);
  return {{inputs.dtype(signal), {shape[0], (shape[1] - frame) / step + 1, onesided ? frame / 2 + 1 : frame, 2}}};
}

const Schema& MelWeightMatrix::schema() const {
  static const Schema schema{
      .name = "MelWeightMatrix",
      .rule_prefix = "mel_weight_matrix",
      .oldest_opset = 17,
      .inputs = {length_port("num_mel_bins"), Port{"dft_length"}.decides_shape(), Port{"sample_rate"}.checked(),
                 Port{"lower_edge_hertz", dtypes::floats}.checked(),
                 Port{"upper_edge_hertz", {}, lower_edge_hertz}.checked()},
      .outputs = {{"output"}},
      .rules = {rules::scalar, length_positive, band_range, rules::size_overflow}};
  return schema;
}

void MelWeightMatrix::fields(Fields& f) { f("output_datatype", dtype); }

TensorTypes MelWeightMatrix::infer(const Operands& inputs) const {
  for (size_t i = 0; i < inputs.size(); ++i) require_scalar(schema().input(i).name, inputs.shape(i));
  const int64_t bands = positive_length("num_mel_bins", inputs.integers(num_mel_bins)[0]);
  const int64_t length = positive_length("dft_length", inputs.integers(dft_length)[0]);
  return {{float_output(schema(), dtype), {length / 2 + 1, bands}}};
}

void MelWeightMatrix::check_values(const Operands& inputs) const {
  const int64_t rate = positive_length("sample_rate", inputs.integers(sample_rate)[0]);
  const double lower = inputs.value(lower_edge_hertz).real(0);
  const double upper = inputs.value(upper_edge_hertz).real(0);
  require(lower >= 0 && lower < upper && 2 * upper <= static_cast<double>(rate), band_range,
          "the bands run from {} to {} Hz, at a sample rate of {}", lower, upper, rate);
}

}  // namespace assay::ops
