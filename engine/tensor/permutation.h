#pragma once

#include <array>
#include <string_view>

#include "engine/tensor/tensor.h"

namespace assay {

// Dimension i of the transposed tensor is dimension p[i] of the original.
using Permutation = Ints;

Permutation identity_permutation(size_t rank);
bool is_permutation(const Ints& values);
bool is_identity(const Permutation& p);
Permutation inverse(const Permutation& p);

// result[i] = values[p[i]]. On a shape this transposes it; on a permutation it composes, `values` first.
Ints permuted(const Ints& values, const Permutation& p);
Tensor transposed(const Tensor& tensor, const Permutation& p);

// Where an image keeps its channels: NCHW or NHWC, for any number of spatial dimensions.
enum class Layout { channels_first, channels_last };
inline constexpr std::array<std::string_view, 2> layout_names{"channels_first", "channels_last"};

// The transpose that turns an image in one layout into the other.
Permutation layout_change(Layout from, Layout to, size_t rank);
Shape to_channels_first(const Shape& shape, Layout layout);
Shape from_channels_first(const Shape& shape, Layout layout);
// The strides of an image stored in `layout`, listed as batch, channels, then the spatial dimensions.
Ints channels_first_strides(const Shape& shape, Layout layout);

}  // namespace assay
