// The input pixel whose window puts tap `tap` at `position` of the padded output, or -1 if there is none.
int source_of(TapAxis axis, int stride, int position, int tap) {
  const int start = position - tap * axis.dilation;
  return start >= 0 && start % stride == 0 && start / stride < axis.extent ? start / stride : -1;
}

// A work-item for each output. `outputs` gives its plane, and its position in the padded output on each axis.
kernel void conv_transpose(global const Stored* x, global const Stored* weights, global const Stored* bias,
                           global Stored* y, Walk outputs, Taps taps, Spatial strides, TransposedFilter filter) {
  const int id = get_global_id(0);
  if (id >= outputs.count) return;
  const int4 at = walk_to(&outputs, id);
  const int feature = at.x % filter.features;
  const int first_channel = feature / filter.group_features * taps.channels;
  const int image = at.x / filter.features * taps.image_step + first_channel * taps.channel_step;
  const int first_weight = first_channel * filter.channel_step + feature % filter.group_features * filter.feature_step;

  Value sum = 0;
  for (int i = 0; i < taps.axes[0].kernel_extent; ++i) {
    const int depth = source_of(taps.axes[0], strides.axes[0], at.y, i);
    for (int j = 0; j < taps.axes[1].kernel_extent && depth >= 0; ++j) {
      const int row = source_of(taps.axes[1], strides.axes[1], at.z, j);
      for (int k = 0; k < taps.axes[2].kernel_extent && row >= 0; ++k) {
        const int column = source_of(taps.axes[2], strides.axes[2], at.w, k);
        if (column < 0) continue;
        const int pixel = image + depth * taps.axes[0].step + row * taps.axes[1].step + column * taps.axes[2].step;
        const int tap = (i * taps.axes[1].kernel_extent + j) * taps.axes[2].kernel_extent + k;
        for (int c = 0; c < taps.channels; ++c) {
          sum += load(x, pixel + c * taps.channel_step) *
                 load(weights, first_weight + tap * filter.tap_step + c * filter.channel_step);
        }
      }
    }
  }
  store(y, id, bias ? sum + load(bias, feature) : sum);
}
