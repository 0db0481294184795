#pragma once

#include "backends/onednn/primitives/pointwise.h"

namespace assay::onednn {

// f32 views of one rank, [batch..., m, k] and [batch..., k, n], whose batch axes broadcast.
struct Product {
  View a;
  View b;
  std::optional<View> bias;  // [n]
  // Whether to bring `b` into the format that oneDNN likes best. That pays if it is a constant or is used in a loop.
  bool packs_b = false;
  Epilogue epilogue;
};

// `to` is dense.
void multiply(Program& program, const Product& product, const View& to);
// NumPy's matmul of dense views.
void multiply_batches(Program& program, const View& a, const View& b, bool is_b_constant, const View& to);

// A product whose `b` is packed on construction, so that a loop need not do it in each pass.
class PreparedProduct {
 public:
  // Nothing in `product` is empty.
  PreparedProduct(Program& program, const Product& product, const Shape& result_shape);
  // `a` is laid out as the product's own.
  void multiply(Program& program, const View& a, const View& to) const;

 private:
  dnnl::matmul::primitive_desc primitive_;
  std::vector<Argument> operands_;
  Epilogue epilogue_;
};

}  // namespace assay::onednn
