#include "backends/opencl/ops/product.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/opencl/ops/activation.h"
#include "backends/opencl/ops/planners.h"
#include "backends/opencl/ops/spatial.h"
#include "engine/ops/conv.h"
#include "engine/ops/matmul.h"

namespace assay::opencl {
namespace {

// The batch, row and column of each output, roughly in the order in which they are stored.
Walk walk_of_outputs(const Product& product) {
  const Route::Axis batches{product.batches.count, {1, 0, 0}};
  const Route::Axis rows{product.m, {0, 1, 0}};
  const Route::Axis columns{product.n, {0, 0, 1}};
  if (product.y_column_step > product.y_row_step) return Route{{batches, columns, rows}}.walk();
  if (product.y_row_step > product.n) return Route{{rows, batches, columns}}.walk();
  return Route{{batches, rows, columns}}.walk();
}

constexpr int small_item_side = 4;
constexpr int large_item_side = 8;

int64_t tile_count(const Product& product, int64_t item_side, const DeviceTraits& device) {
  const int64_t side = device.group_side * item_side;
  return product.batches.count * ceil_div(product.m, side) * ceil_div(product.n, side);
}

// Large tiles are the faster once they keep most of a GPU busy. A few terms take no time either way, and go to large
// tiles so that small cases test them. A work-item's sums must fit its registers, which 64-bit ones do not.
bool suits_large_tiles(const Product& product, DType dtype, const DeviceTraits& device) {
  constexpr int few_terms = 16;
  if (!device.is_gpu || !device.can_tile() || size_of(dtype) > 4 || !is_worth_tiling(product.m, product.n, product.k))
    return false;
  return product.k <= few_terms || 4 * tile_count(product, large_item_side, device) >= 3 * device.compute_units;
}

// `rows_file` reads the left operand as `rows` describes it. The buffers are a, b, c and y.
Launch multiply(const Product& product, std::string_view rows_file, const Argument& rows, std::vector<Argument> buffers,
                DType dtype, int item_side, const DeviceTraits& device) {
  Launch launch{.program = {{rows_file, "product.cl"}, dtype, item_side}, .arguments = std::move(buffers)};
  launch.arguments.push_back(value(product));
  launch.arguments.push_back(rows);
  if (device.can_tile() && is_worth_tiling(product.m, product.n, product.k)) {
    launch.entry = "product_tiled";
    launch.group_size = device.wide_group();
    launch.items = tile_count(product, item_side, device) * launch.group_size;
  } else {
    const Walk outputs = walk_of_outputs(product);
    launch.entry = "product_direct";
    launch.items = outputs.count;
    launch.arguments.push_back(value(outputs));
  }
  return launch;
}

// One product of row-major matrices, with nothing added.
struct Matrices {
  Product product;
  MatrixRows rows;

  Matrices(int64_t m, int64_t n, int64_t k, bool transpose_a, bool transpose_b)
      : product{.batches = Route{}.walk(),
                .m = narrow(m),
                .n = narrow(n),
                .k = narrow(k),
                .a_runs_along_k = !transpose_a,
                .b_k_step = narrow(transpose_b ? 1 : n),
                .b_column_step = narrow(transpose_b ? k : 1),
                .y_row_step = narrow(n),
                .y_column_step = 1,
                .alpha = 1,
                .beta = 1,
                .activation = {NO_ACTIVATION, 0, 0}},
        rows{.row_step = narrow(transpose_a ? 1 : k), .k_step = narrow(transpose_a ? m : 1)} {}

  Launch launch(std::vector<Argument> buffers, DType dtype, const DeviceTraits& device) const {
    const int item_side = suits_large_tiles(product, dtype, device) ? large_item_side : small_item_side;
    return multiply(product, "matrix_rows.cl", value(rows), std::move(buffers), dtype, item_side, device);
  }
};

Schedule only_product(const Launch& launch) { return {product_name(launch), {launch}}; }

float factor_for(DType dtype, std::string_view name, float factor) {
  if (!is_float(dtype) && (factor != std::trunc(factor) || std::abs(factor) >= 0x1p63F)) {
    throw Unsupported(Why::attribute, text("{} is {}, but products of {} take only integers", name, factor, dtype));
  }
  return factor;
}

// The steps between an operand's matrices, whose own batch broadcasts to `batch`.
Ints batch_strides(const Shape& own, const Shape& batch, int64_t matrix_size) {
  Ints strides = broadcast_strides(own, batch);
  for (int64_t& stride : strides) stride *= matrix_size;
  return strides;
}

Schedule plan_gemm(const ops::Gemm& op, const Node& node, const DeviceTraits& device) {
  const TensorType& y = node.output();
  const ops::Gemm::Sizes size = op.sizes(node.inputs);
  const bool adds_c = node.inputs.has(op.c) && op.beta != 0;  // As in BLAS, a NaN in C times 0 is nothing.
  const Ints c_strides = broadcast_strides(adds_c ? node.inputs.shape(op.c) : Shape{}, with_leading_ones(y.shape, 2));
  Matrices matrices(size.m, size.n, size.k, size.is_a_transposed, op.transpose_b);
  Product& product = matrices.product;
  product.batches = Route::through(size.batch, {batch_strides(size.batch, size.batch, size.m * size.k),
                                                batch_strides(size.batch, size.batch, 0), c_strides,
                                                batch_strides(size.batch, size.batch, size.m * size.n)})
                        .walk();
  product.alpha = factor_for(y.dtype, "alpha", op.alpha);
  product.activation = activation_of(op.activation, y.dtype);
  if (adds_c) {
    product.beta = factor_for(y.dtype, "beta", op.beta);
    product.c_row_step = narrow(c_strides.end()[-2]);
    product.c_column_step = narrow(c_strides.back());
  }
  return only_product(
      matrices.launch({input(op.a), input(op.b), adds_c ? input(op.c) : no_buffer(), output()}, y.dtype, device));
}

Schedule plan_matmul(const ops::MatMul&, const Node& node, const DeviceTraits& device) {
  const ops::MatMul::Sizes size = ops::MatMul::sizes(node.inputs.shape(0), node.inputs.shape(1));
  const auto strides = [&](const Shape& own, int64_t matrix_size) {
    return batch_strides(own, size.batch, matrix_size);
  };
  // Against a single right operand, the left ones are one tall matrix.
  const bool is_tall = element_count(size.b_batch) == 1;
  Matrices matrices(is_tall ? element_count(size.batch) * size.m : size.m, size.n, size.k, false, false);
  if (!is_tall) {
    matrices.product.batches =
        Route::through(size.batch, {strides(size.a_batch, size.m * size.k), strides(size.b_batch, size.k * size.n),
                                    strides(size.batch, 0), strides(size.batch, size.m * size.n)})
            .walk();
  }
  return only_product(matrices.launch({input(0), input(1), no_buffer(), output()}, node.output().dtype, device));
}

// Each group is a product of the windows with its filters.
Schedule plan_conv(const ops::Conv& op, const Node& node, const DeviceTraits& device) {
  const TensorType& y = node.output();
  const Shape image = to_channels_first(y.shape, op.data_layout);
  const Ints y_strides = channels_first_strides(y.shape, op.data_layout);
  const ops::WindowAxes axes = op.axes(node.inputs);

  WindowRows rows{.windows = walk_of_windows(image[0], 1, op.data_layout, axes),
                  .taps = taps_of(node.inputs.shape(op.x), op.data_layout, axes),
                  .channels_last = op.data_layout == Layout::channels_last,
                  .pixels = narrow(extent_between(image, 2, image.size())),
                  .y_image_step = narrow(y_strides[0])};
  rows.taps.channels = narrow(rows.taps.channels / op.group);

  const int64_t filters = image[1] / op.group;
  const int64_t k = node.inputs.type(op.weights).size() / image[1];
  const Route::Axis groups{op.group,
                           {rows.taps.channels * rows.taps.channel_step, filters * k, filters, filters * y_strides[1]}};
  const Product product{.batches = Route{{groups}}.walk(),
                        .m = rows.windows.count,
                        .n = narrow(filters),
                        .k = narrow(k),
                        .a_runs_along_k = rows.channels_last,
                        .b_k_step = 1,
                        .b_column_step = narrow(k),
                        .c_column_step = 1,
                        .y_row_step = narrow(y_strides.back()),
                        .y_column_step = narrow(y_strides[1]),
                        .alpha = 1,
                        .beta = 1,
                        .activation = activation_of(op.activation, y.dtype)};
  const Launch launch =
      multiply(product, "window_rows.cl", value(rows), {input(op.x), input(op.weights), input(op.bias), output()},
               y.dtype, small_item_side, device);
  return {"window_" + launch.entry, {launch}};
}

Schedule plan_conv_transpose(const ops::ConvTranspose& op, const Node& node, const DeviceTraits&) {
  const TensorType& y = node.output();
  const Shape image = to_channels_first(y.shape, op.data_layout);
  // As windows that step over every pixel of the padded output, and whose taps lie in X.
  ops::WindowAxes axes = op.axes(node.inputs);
  Ints strides;
  for (ops::WindowAxis& axis : axes) {
    std::swap(axis.input, axis.output);
    strides.push_back(std::exchange(axis.stride, 1));
    axis.before = -axis.before;
  }
  Taps taps = taps_of(node.inputs.shape(op.x), op.data_layout, axes);
  taps.channels = narrow(taps.channels / op.group);
  const Ints steps = channels_first_strides(node.inputs.shape(op.weights), op.data_layout);
  const TransposedFilter filter{narrow(image[1]), narrow(image[1] / op.group), narrow(steps[0]), narrow(steps[1]),
                                narrow(steps.back())};
  return only({{{"conv_transpose.cl"}, y.dtype},
               "conv_transpose",
               {input(op.x), input(op.weights), input(op.bias), output(),
                value(walk_of_windows(image[0], image[1], op.data_layout, axes)), value(taps),
                value(spatial_of(strides, 1)), value(filter)},
               y.size()});
}

}  // namespace

bool is_worth_tiling(int64_t m, int64_t n, int64_t k) { return m >= 8 && n >= 8 && k >= 4; }

std::string product_name(const Launch& launch) {
  return launch.program.item_side == large_item_side ? "product_large_tiles" : launch.entry;
}

Launch times_transpose(int64_t m, int64_t n, int64_t k, const std::array<Argument, 3>& buffers, DType dtype,
                       const DeviceTraits& device) {
  return Matrices(m, n, k, false, true).launch({buffers[0], buffers[1], no_buffer(), buffers[2]}, dtype, device);
}

Launch product_between(const Node& node, const std::array<Argument, 4>& buffers, const DeviceTraits& device) {
  const auto* conv = node.op.as<ops::Conv>();
  Launch launch = (conv != nullptr ? plan_conv(*conv, node, device) : plan_matmul({}, node, device)).launches[0];
  std::copy(buffers.begin(), buffers.end(), launch.arguments.begin());
  return launch;
}

void add_products(Planners& planners) {
  planners.add(plan_gemm);
  planners.add(plan_matmul);
  planners.add(plan_conv);
  planners.add(plan_conv_transpose);
}

}  // namespace assay::opencl
