// The left operand of product.cl, for Gemm and MatMul.

typedef MatrixRows LeftRows;

int4 row_start(const LeftRows* rows, int row) { return (int4)(row * rows->row_step, 0, 0, 0); }

int output_row(const LeftRows* rows, const Product* product, int row) { return row * product->y_row_step; }

Wrapping row_element(const LeftRows* rows, global const Stored* a, int4 start, int k) {
  return load(a, start.x + k * rows->k_step);
}

Wrapping row_times_column(const LeftRows* rows, const Product* product, global const Stored* a, int4 start,
                          global const Stored* b, int column) {
  Wrapping sum = 0;
  for (int k = 0; k < product->k; ++k) {
    sum += row_element(rows, a, start, k) * (Wrapping)load(b, column + k * product->b_k_step);
  }
  return sum;
}
