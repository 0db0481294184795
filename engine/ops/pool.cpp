#include "engine/ops/pool.h"

#include <algorithm>
#include <cmath>

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/image_rank.h"

namespace assay::ops {
namespace {

constexpr Rule window_reads_input{"window_reads_input", "No window lies wholly in the padding",
                                  OpenRule{"ONNX does not say what a window yields that holds no element"}};
constexpr Rule norm_order{"norm_order", "p is at least 1", OpenRule{"ONNX gives p no range"}};

bool reads_input(const WindowAxis& axis, int64_t output) {
  const int64_t start = output * axis.stride - axis.before;
  const int64_t first_tap = start >= 0 ? 0 : ceil_div(-start, axis.dilation);
  return first_tap < axis.kernel && start + first_tap * axis.dilation < axis.input;
}

// The sum of floor((step * i + start) / modulus) for i below `count`, modulo 2^64, by Euclid's algorithm.
uint64_t floor_sum(uint64_t count, uint64_t modulus, uint64_t step, uint64_t start) {
  using Wide = __uint128_t;
  const auto whole =
      static_cast<uint64_t>(Wide{count} * (count - 1) / 2 * (step / modulus) + count * (start / modulus));
  const Wide top = Wide{step % modulus} * count + start % modulus;
  if (top < modulus) return whole;
  return whole + floor_sum(static_cast<uint64_t>(top / modulus), step % modulus, modulus, top % modulus);
}

// Between the first window and the last, one misses only if its taps step over the whole input: if its start, modulo
// the dilation, lies past the input's end. Those are counted without a loop, since there may be 2^56 windows.
bool all_read_input(const WindowAxis& axis) {
  if (!reads_input(axis, 0) || !reads_input(axis, axis.output - 1)) return false;
  if (axis.dilation <= axis.input) return true;
  const uint64_t start = axis.dilation - axis.before % axis.dilation;
  return floor_sum(axis.output, axis.dilation, axis.stride, start + (axis.dilation - axis.input)) ==
         floor_sum(axis.output, axis.dilation, axis.stride, start);
}

// Without the empty window that `keeps_empty_window` adds.
template <class Pool>
WindowAxes filled_axes(const Pool& pool, const Operands& inputs) {
  const Shape image = to_channels_first(inputs.shape(0), pool.data_layout);
  return pool.window.resolve(image, pool.window.kernel_shape, pool.ceil_mode);
}

template <class Pool>
bool lacks_a_window(const Pool& pool, const WindowAxis& axis) {
  return pool.ceil_mode && pool.window.auto_pad == Window::AutoPad::not_set &&
         (axis.output - 1) * axis.stride + axis.span() < axis.before + axis.input + axis.after;
}

template <class Pool>
WindowAxes pool_axes(const Pool& pool, const Operands& inputs) {
  WindowAxes axes = filled_axes(pool, inputs);
  for (WindowAxis& axis : axes) {
    if (pool.keeps_empty_window && lacks_a_window(pool, axis)) ++axis.output;
  }
  return axes;
}

// False for any other operator.
template <class Visit>
bool visit_windowed_pool(const Operator& op, Visit visit) {
  if (const auto* pool = op.as<MaxPool>()) return visit(*pool);
  if (const auto* pool = op.as<AveragePool>()) return visit(*pool);
  if (const auto* pool = op.as<LpPool>()) return visit(*pool);
  return false;
}

bool meets_empty_window(const Operator& op, const Operands& inputs, bool is_kept) {
  return visit_windowed_pool(op, [&](const auto& pool) {
    return pool.keeps_empty_window == is_kept &&
           std::ranges::any_of(filled_axes(pool, inputs),
                               [&](const WindowAxis& axis) { return lacks_a_window(pool, axis); });
  });
}

template <class Pool>
Shape pooled_shape(const Pool& pool, const Operands& inputs) {
  for (const WindowAxis& axis : filled_axes(pool, inputs)) {
    require(all_read_input(axis), window_reads_input, "with pads {} and {}, a window of {} misses all {} elements",
            axis.before, axis.after, axis.span(), axis.input);
  }
  const Shape image = to_channels_first(inputs.shape(0), pool.data_layout);
  return from_channels_first(windowed_shape(image[0], image[1], pool_axes(pool, inputs)), pool.data_layout);
}

bool drops_empty_window(const Operator& op, const Operands& inputs) { return meets_empty_window(op, inputs, false); }

Operator keeping_empty_window(const Operator& op) {
  Operator keeping = op;
  visit_windowed_pool(op, [&](auto pool) {
    pool.keeps_empty_window = true;
    keeping = std::move(pool);
    return true;
  });
  return keeping;
}

std::optional<std::string> describe_dropped_window(const KnownLayer& layer) {
  if (!layer.operands || !drops_empty_window(layer.op, *layer.operands)) return std::nullopt;
  return " with a last window that ceil_mode leaves out";
}

// The operator's own changes, and then those of opset 22, which all poolings with a window share.
History pool_history(History changes) {
  changes.insert(changes.end(),
                 {bf16_from_22,
                  {22, history::NewForm{describe_dropped_window}},
                  {22, history::CorrectedText{.differs = drops_empty_window,
                                              .following_older_text = keeping_empty_window,
                                              .needs_older_text = has_empty_window,
                                              .difference = "a last window that starts behind its input"}}});
  return changes;
}

// In opset 1, p is a float.
void make_p_an_integer(ImportedNode& node) {
  const auto p = node.attributes.find("p");
  if (p == node.attributes.end() || !std::holds_alternative<float>(p->second)) return;
  const float order = std::get<float>(p->second);
  if (order != std::trunc(order) || std::abs(order) > 0x1p24F) {
    throw Unsupported(Why::attribute, text("p is {}, and only integers are supported", order));
  }
  p->second = static_cast<int64_t>(order);
}

void read_first_lp_pool(ImportedNode& node) {
  if (!node.attributes.contains("kernel_shape")) {
    throw Unsupported(Why::attribute, "opset 1 does not say what an LpPool without kernel_shape pools");
  }
  make_p_an_integer(node);
}

// In the order of GlobalPool::Function.
const std::vector<Schema>& global_schemas() {
  static const std::vector<Schema> all{{.name = "GlobalMaxPool",
                                        .rule_prefix = "global_max_pool",
                                        .family = "pooling",
                                        .inputs = {{"X", dtypes::floats}},
                                        .outputs = {{"Y"}},
                                        .rules = {rules::rank, window_reads_input},
                                        .history = {bf16_from_22}},
                                       {.name = "GlobalLpPool",
                                        .rule_prefix = "global_lp_pool",
                                        .family = "pooling",
                                        .inputs = {{"X", dtypes::floats}},
                                        .outputs = {{"Y"}},
                                        .rules = {rules::rank, window_reads_input, norm_order},
                                        .history = {{2, history::Before{make_p_an_integer}}, bf16_from_22}}};
  return all;
}

Window whole_image(const Shape& input, Layout layout) {
  const Shape image = to_channels_first(input, layout);
  return {.kernel_shape = {image.begin() + 2, image.end()}};
}

}  // namespace

const Schema& MaxPool::schema() const {
  static const Schema schema{.name = "MaxPool",
                             .rule_prefix = "max_pool",
                             .family = "pooling",
                             .inputs = {{"X", dtypes::floats | DTypeSet{DType::i8, DType::u8}}},
                             .outputs = {{"Y"}, Port{"Indices"}.optional()},
                             .rules = Window::rules_with({window_reads_input}),
                             .history = pool_history({})};
  return schema;
}

void MaxPool::fields(Fields& f) {
  window.fields(f, Fields::Use::required);
  f("ceil_mode", ceil_mode);
  f("storage_order", column_major_indices);
  f(Fields::internal("layout"), data_layout, layout_names);
}

WindowAxes MaxPool::axes(const Operands& inputs) const { return pool_axes(*this, inputs); }
void MaxPool::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_image_op(*this, query, choice); }

TensorTypes MaxPool::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(0), 3);
  const Shape shape = pooled_shape(*this, inputs);
  return {{inputs.dtype(0), shape}, {DType::i64, shape}};
}

const Schema& AveragePool::schema() const {
  static const Schema schema{.name = "AveragePool",
                             .rule_prefix = "average_pool",
                             .family = "pooling",
                             .inputs = {{"X", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = Window::rules_with({window_reads_input}),
                             .history = pool_history({{19, history::NewAttribute{"dilations"}}})};
  return schema;
}

void AveragePool::fields(Fields& f) {
  window.fields(f, Fields::Use::required);
  f("ceil_mode", ceil_mode);
  f("count_include_pad", count_include_pad);
  f(Fields::internal("layout"), data_layout, layout_names);
}

WindowAxes AveragePool::axes(const Operands& inputs) const { return pool_axes(*this, inputs); }

TensorTypes AveragePool::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(0), 3);
  return {{inputs.dtype(0), pooled_shape(*this, inputs)}};
}

void AveragePool::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

const Schema& GlobalAveragePool::schema() const {
  static const Schema schema{.name = "GlobalAveragePool",
                             .rule_prefix = "global_average_pool",
                             .family = "pooling",
                             .inputs = {{"X", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, window_reads_input},
                             .history = {bf16_from_22}};
  return schema;
}

void GlobalAveragePool::fields(Fields& f) { f(Fields::internal("layout"), data_layout, layout_names); }

TensorTypes GlobalAveragePool::infer(const Operands& inputs) const {
  require_image_rank("X", inputs.shape(0));
  Shape shape = to_channels_first(inputs.shape(0), data_layout);
  require(extent_between(shape, 2, shape.size()) > 0, window_reads_input, "X has shape {}, with no pixel", shape);
  std::fill(shape.begin() + 2, shape.end(), 1);
  return {{inputs.dtype(0), from_channels_first(shape, data_layout)}};
}

void GlobalAveragePool::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

const Schema& LpPool::schema() const {
  static const Schema schema{.name = "LpPool",
                             .rule_prefix = "lp_pool",
                             .family = "pooling",
                             .inputs = {{"X", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = Window::rules_with({window_reads_input, norm_order}),
                             .history = pool_history({{2, history::Before{read_first_lp_pool}},
                                                      {18, history::NewAttribute{"ceil_mode"}},
                                                      {18, history::NewAttribute{"dilations"}}})};
  return schema;
}

void LpPool::fields(Fields& f) {
  window.fields(f, Fields::Use::required);
  f("ceil_mode", ceil_mode);
  f("p", p);
  f(Fields::internal("layout"), data_layout, layout_names);
}

WindowAxes LpPool::axes(const Operands& inputs) const { return pool_axes(*this, inputs); }
void LpPool::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_image_op(*this, query, choice); }

TensorTypes LpPool::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(0), 3);
  require(p >= 1, norm_order, "p is {}", p);
  return {{inputs.dtype(0), pooled_shape(*this, inputs)}};
}

std::vector<GlobalPool> GlobalPool::family() { return family_of<GlobalPool>(global_schemas()); }
const Schema& GlobalPool::schema() const { return global_schemas()[static_cast<size_t>(function)]; }

void GlobalPool::fields(Fields& f) {
  if (function == Function::lp) f("p", p);
  f(Fields::internal("layout"), data_layout, layout_names);
}

MaxPool GlobalPool::as_max_pool(const Operands& inputs) const {
  return {.window = whole_image(inputs.shape(0), data_layout), .data_layout = data_layout};
}

LpPool GlobalPool::as_lp_pool(const Operands& inputs) const {
  return {.window = whole_image(inputs.shape(0), data_layout), .p = p, .data_layout = data_layout};
}

TensorTypes GlobalPool::infer(const Operands& inputs) const {
  require(p >= 1, norm_order, "p is {}", p);
  return GlobalAveragePool{data_layout}.infer(inputs);
}

void GlobalPool::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

bool has_empty_window(const Operator& op, const Operands& inputs) { return meets_empty_window(op, inputs, true); }
}  // namespace assay::ops
