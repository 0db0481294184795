#pragma once

#include <dnnl_debug.h>

#include <dnnl.hpp>

// oneDNN itself, with all that differs between versions 2.6 and 3.
namespace assay::onednn {

using Desc = dnnl::memory::desc;
using Algorithm = dnnl::algorithm;

inline constexpr dnnl::prop_kind inference = dnnl::prop_kind::forward_inference;

inline const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

inline const char* status_name(const dnnl::error& error) { return dnnl_status2str(error.status); }

// Every primitive is described with these settings.
inline dnnl::primitive_attr with_fixed_settings(dnnl::primitive_attr attributes) {
  // With the library's own scratchpad, a primitive may run only on the thread that made it.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // Otherwise ONEDNN_DEFAULT_FPMATH_MODE in the environment would let f32 layers compute in a shorter type.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

// describe() makes a primitive descriptor from the arguments that both versions list for that primitive.
#if DNNL_VERSION_MAJOR >= 3

using Pooling = dnnl::pooling_forward;
using SoftmaxPrimitive = dnnl::softmax_forward;

template <class Primitive, class... Args>
typename Primitive::primitive_desc describe(const dnnl::primitive_attr& attributes, const Args&... args) {
  return {cpu_engine(), args..., with_fixed_settings(attributes)};
}

inline dnnl::primitive_desc describe_eltwise(Algorithm algorithm, const Desc& data, float alpha, float beta) {
  return describe<dnnl::eltwise_forward>({}, inference, algorithm, data, data, alpha, beta);
}

inline dnnl::primitive_desc describe_batch_norm(const Desc& data, float epsilon, dnnl::normalization_flags flags) {
  return describe<dnnl::batch_normalization_forward>({}, inference, data, data, epsilon, flags);
}

inline dnnl::primitive_desc describe_lrn(const Desc& data, int64_t size, float alpha, float beta, float bias) {
  return describe<dnnl::lrn_forward>({}, inference, Algorithm::lrn_across_channels, data, data, size, alpha, beta,
                                     bias);
}

inline void append_eltwise(dnnl::post_ops& post_ops, Algorithm algorithm, float alpha, float beta) {
  post_ops.append_eltwise(algorithm, alpha, beta);
}

#else

using Pooling = dnnl::pooling_v2_forward;
using SoftmaxPrimitive = dnnl::softmax_v2_forward;

template <class Primitive, class... Args>
typename Primitive::primitive_desc describe(const dnnl::primitive_attr& attributes, const Args&... args) {
  return {typename Primitive::desc(args...), with_fixed_settings(attributes), cpu_engine()};
}

inline dnnl::primitive_desc describe_eltwise(Algorithm algorithm, const Desc& data, float alpha, float beta) {
  return describe<dnnl::eltwise_forward>({}, inference, algorithm, data, alpha, beta);
}

inline dnnl::primitive_desc describe_batch_norm(const Desc& data, float epsilon, dnnl::normalization_flags flags) {
  return describe<dnnl::batch_normalization_forward>({}, inference, data, epsilon, flags);
}

inline dnnl::primitive_desc describe_lrn(const Desc& data, int64_t size, float alpha, float beta, float bias) {
  return describe<dnnl::lrn_forward>({}, inference, Algorithm::lrn_across_channels, data, size, alpha, beta, bias);
}

inline void append_eltwise(dnnl::post_ops& post_ops, Algorithm algorithm, float alpha, float beta) {
  post_ops.append_eltwise(1, algorithm, alpha, beta);
}

#endif

}  // namespace assay::onednn
