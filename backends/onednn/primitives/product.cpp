#include "backends/onednn/primitives/product.h"

#include "backends/onednn/primitives/copy.h"
#include "engine/ops/matmul.h"

namespace assay::onednn {
namespace {

// oneDNN tells a transposed matrix by its strides, and misreads those of an axis of extent 1.
View with_regular_strides(const View& view) { return view.is_dense() ? view.reshaped(view.shape) : view; }

Shape matrices(Shape batch, int64_t rows, int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

}  // namespace

PreparedProduct::PreparedProduct(Program& program, const Product& product, const Shape& result_shape)
    : epilogue_(product.epilogue) {
  const View b = with_regular_strides(product.b);
  Desc bias_desc;
  if (product.bias) {
    const Memory bias = plain(product.bias->reshaped(with_leading_ones({result_shape.back()}, result_shape.size())));
    bias_desc = bias.desc;
    operands_.push_back({DNNL_ARG_BIAS, bias});
  }
  primitive_ = describe<dnnl::matmul>(epilogue_.post_ops(), plain(with_regular_strides(product.a)).desc,
                                      product.packs_b ? any_format(b.shape) : plain(b).desc, bias_desc,
                                      dense_format(result_shape));
  operands_.push_back({DNNL_ARG_WEIGHTS, program.in_format(b, primitive_.weights_desc())});
}

void PreparedProduct::multiply(Program& program, const View& a, const View& to) const {
  Step step{primitive_, operands_, {{DNNL_ARG_DST, plain(to.reshaped(to.shape))}}};
  step.reads.push_back({DNNL_ARG_SRC, plain(with_regular_strides(a))});
  program.add(std::move(step));
  epilogue_.complete(program, to);
}

void multiply(Program& program, const Product& product, const View& to) {
  if (to.empty()) return;
  if (product.a.empty()) return product.epilogue.apply_to_bias(program, product.bias, to);
  PreparedProduct(program, product, to.shape).multiply(program, product.a, to);
}

void multiply_batches(Program& program, const View& a, const View& b, bool is_b_constant, const View& to) {
  ops::MatMul::Sizes size = ops::MatMul::sizes(a.shape, b.shape);
  if (element_count(size.b_batch) == 1) {
    // One tall product is faster than a batch of short ones.
    size = {.m = element_count(size.batch) * size.m, .k = size.k, .n = size.n};
  } else if (size.a_batch == size.b_batch) {
    size.a_batch = size.b_batch = size.batch = {element_count(size.batch)};
  }
  const Product product{.a = a.reshaped(matrices(size.a_batch, size.m, size.k)),
                        .b = b.reshaped(matrices(size.b_batch, size.k, size.n)),
                        .packs_b = is_b_constant && size.batch.empty()};
  multiply(program, product, to.reshaped(matrices(size.batch, size.m, size.n)));
}

}  // namespace assay::onednn
