#pragma once

#include "backends/reference/kernels/batch_normalization.h"
#include "backends/reference/kernels/conv.h"
#include "backends/reference/kernels/elementwise.h"
#include "backends/reference/kernels/fold.h"
#include "backends/reference/kernels/gru.h"
#include "backends/reference/kernels/linear_algebra.h"
#include "backends/reference/kernels/loss.h"
#include "backends/reference/kernels/lstm.h"
#include "backends/reference/kernels/matmul.h"
#include "backends/reference/kernels/normalization.h"
#include "backends/reference/kernels/pool.h"
#include "backends/reference/kernels/quantize.h"
#include "backends/reference/kernels/range.h"
#include "backends/reference/kernels/reduce.h"
#include "backends/reference/kernels/resize.h"
#include "backends/reference/kernels/rows.h"
#include "backends/reference/kernels/sampling.h"
#include "backends/reference/kernels/scatter.h"
#include "backends/reference/kernels/signal.h"
#include "backends/reference/kernels/unary.h"

namespace assay::reference {

// Every arithmetic kernel over one number type. Slow to compile: include it once for each type.
template <class T>
ArithmeticKernels<T> list_arithmetic_kernels() {
  ArithmeticKernels<T> table;
  add_conv(table);
  add_elementwise(table);
  add_fold(table);
  add_gru(table);
  add_linear_algebra(table);
  add_sampling(table);
  add_signal(table);
  add_loss(table);
  add_lstm(table);
  add_matmul(table);
  add_batch_normalization(table);
  add_pool(table);
  add_range(table);
  add_rows(table);
  add_unary(table);
  add_scatter(table);
  add_quantize(table);
  add_reduce(table);
  add_resize(table);
  add_normalization(table);
  return table;
}

}  // namespace assay::reference
