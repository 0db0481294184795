#include "engine/tensor/permutation.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace assay {

Permutation identity_permutation(size_t rank) {
  Permutation p(rank);
  std::iota(p.begin(), p.end(), 0);
  return p;
}

bool is_identity(const Permutation& p) { return p == identity_permutation(p.size()); }

bool is_permutation(const Ints& values) {
  Ints sorted = values;
  std::sort(sorted.begin(), sorted.end());
  return is_identity(sorted);
}

Permutation inverse(const Permutation& p) {
  Permutation result(p.size());
  for (int64_t i = 0; i < std::ssize(p); ++i) result[p[i]] = i;
  return result;
}

Ints permuted(const Ints& values, const Permutation& p) {
  Ints result(p.size());
  for (size_t i = 0; i < p.size(); ++i) result[i] = values[p[i]];
  return result;
}

Tensor transposed(const Tensor& tensor, const Permutation& p) {
  Tensor result({tensor.dtype(), permuted(tensor.shape(), p)});
  const Ints strides = permuted(row_major_strides(tensor.shape()), p);
  const size_t width = size_of(tensor.dtype());
  const std::byte* from = tensor.bytes().data();
  std::byte* to = result.mutable_bytes().data();
  for_each_index(result.shape(), [&](const Ints& index, int64_t position) {
    std::memcpy(to + position * width, from + offset_of(index, strides) * width, width);
  });
  return result;
}

Permutation layout_change(Layout from, Layout to, size_t rank) {
  Permutation p = identity_permutation(rank);
  if (from == to || rank < 3) return p;
  std::rotate(p.begin() + 1, to == Layout::channels_last ? p.begin() + 2 : p.end() - 1, p.end());
  return p;
}

Shape to_channels_first(const Shape& shape, Layout layout) {
  return permuted(shape, layout_change(layout, Layout::channels_first, shape.size()));
}

Shape from_channels_first(const Shape& shape, Layout layout) {
  return permuted(shape, layout_change(Layout::channels_first, layout, shape.size()));
}

Ints channels_first_strides(const Shape& shape, Layout layout) {
  return to_channels_first(row_major_strides(shape), layout);
}

}  // namespace assay
