#include "backends/onednn/primitives/convolution.h"

namespace assay::onednn {
namespace {

bool is_generated_code(const dnnl::primitive_desc_base& primitive) {
  const std::string_view name = primitive.impl_info_str();
  return !name.starts_with("ref") && name.find("gemm:") == std::string_view::npos;
}

}  // namespace

WindowLists::WindowLists(const ops::WindowAxes& axes) {
  if (axes.size() > 3) {
    throw Unsupported(Why::shape, text("oneDNN's windows have at most 3 spatial axes, not {}", axes.size()));
  }
  for (const ops::WindowAxis& axis : axes) {
    kernel.push_back(axis.kernel);
    strides.push_back(axis.stride);
    gaps.push_back(axis.kernel == 1 ? 0 : axis.dilation - 1);
    before.push_back(axis.before);
    after.push_back(std::max(axis.after, (axis.output - 1) * axis.stride + axis.span() - axis.before - axis.input));
  }
}

void convolve(Program& program, const Convolution& convolution, const View& to) {
  if (to.empty()) return;
  const Epilogue epilogue{.activation = convolution.activation};
  const View image = convolution.image.as_channels_first(convolution.layout);
  const View result = to.as_channels_first(convolution.layout);
  if (image.empty()) {
    Shape per_channel(to.rank(), 1);
    per_channel[1] = result.shape[1];
    std::optional<View> bias = convolution.bias;
    if (bias) bias = bias->reshaped(from_channels_first(per_channel, convolution.layout));
    return epilogue.apply_to_bias(program, bias, to);
  }

  const WindowLists window(convolution.axes);
  View weights = convolution.weights.as_channels_first(convolution.layout);
  if (convolution.groups > 1) weights = weights.split(0, {convolution.groups, weights.shape[0] / convolution.groups});
  const auto describe_for = [&](const Desc& source, const Desc& target) {
    return describe<dnnl::convolution_forward>(epilogue.post_ops(), inference, Algorithm::convolution_direct, source,
                                               any_format(weights.shape),
                                               convolution.bias ? plain(*convolution.bias).desc : Desc(), target,
                                               window.strides, window.gaps, window.before, window.after);
  };

  // Channels last is as fast as a blocked format wherever there is generated code for it, and needs no reorders.
  const Memory stored = plain(result);
  dnnl::convolution_forward::primitive_desc primitive;
  if (convolution.layout == Layout::channels_last) primitive = describe_for(plain(image).desc, stored.desc);
  if (!primitive || !is_generated_code(primitive)) {
    primitive = describe_for(any_format(image.shape), any_format(result.shape));
  }

  const bool writes_directly = primitive.dst_desc() == stored.desc;
  const Memory target = writes_directly ? stored : program.temporary(primitive.dst_desc());
  Step step{primitive,
            {{DNNL_ARG_SRC, program.in_format(image, primitive.src_desc())},
             {DNNL_ARG_WEIGHTS, program.in_format(weights, primitive.weights_desc())}},
            {{DNNL_ARG_DST, target}}};
  if (convolution.bias) step.reads.push_back({DNNL_ARG_BIAS, plain(*convolution.bias)});
  program.add(std::move(step));
  if (!writes_directly) program.reorder(target, stored);
  epilogue.complete(program, to);
}

}  // namespace assay::onednn
