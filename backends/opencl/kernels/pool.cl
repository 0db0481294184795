// `windows` gives the plane (image * channels + channel), and the first tap's position on each spatial axis.

int plane_offset(const Taps* taps, int plane) {
  return plane / taps->channels * taps->image_step + plane % taps->channels * taps->channel_step;
}

// An index is the plane times `plane_size`, plus the position times `index_steps`.
kernel void max_pool(global const Stored* x, global Stored* y, global long* indices, Walk windows, Taps taps,
                     Spatial index_steps, int plane_size) {
  const int id = get_global_id(0);
  if (id >= windows.count) return;
  const int4 at = walk_to(&windows, id);
  const int plane = plane_offset(&taps, at.x);

  Value best = LOWEST;
  int best_index = -1;
  for (int i = 0; i < taps.axes[0].kernel_extent; ++i) {
    for (int j = 0; j < taps.axes[1].kernel_extent; ++j) {
      for (int k = 0; k < taps.axes[2].kernel_extent; ++k) {
        const int offset = tap_offset(&taps, at, i, j, k);
        if (offset < 0) continue;
        const Value value = load(x, plane + offset);
        // The first NaN wins, like the first maximum.
        if (best_index >= 0 && (value <= best || is_nan(best))) continue;
        best = value;
        best_index = (at.y + i * taps.axes[0].dilation) * index_steps.axes[0] +
                     (at.z + j * taps.axes[1].dilation) * index_steps.axes[1] +
                     (at.w + k * taps.axes[2].dilation) * index_steps.axes[2];
      }
    }
  }
  store(y, id, best);
  if (indices) indices[id] = at.x * plane_size + best_index;
}

#ifdef IS_FLOAT

Value taps_between(TapAxis axis, int start, int low, int high) {
  int count = 0;
  for (int i = 0; i < axis.kernel_extent; ++i) count += is_within(start + i * axis.dilation - low, high - low);
  return count;
}

// Of the window's elements, or with p above 0 of their magnitudes to that power.
Value window_sum(global const Stored* x, const Taps* taps, int4 at, int p) {
  const int plane = plane_offset(taps, at.x);
  Value sum = 0;
  for (int i = 0; i < taps->axes[0].kernel_extent; ++i) {
    for (int j = 0; j < taps->axes[1].kernel_extent; ++j) {
      for (int k = 0; k < taps->axes[2].kernel_extent; ++k) {
        const int offset = tap_offset(taps, at, i, j, k);
        if (offset < 0) continue;
        const Value value = load(x, plane + offset);
        sum += p == 0 ? value : p == 1 ? fabs(value) : p == 2 ? value * value : pow(fabs(value), (Value)p);
      }
    }
  }
  return sum;
}

kernel void lp_pool(global const Stored* x, global Stored* y, Walk windows, Taps taps, int p) {
  const int id = get_global_id(0);
  if (id >= windows.count) return;
  const Value sum = window_sum(x, &taps, walk_to(&windows, id), p);
  store(y, id, p == 1 ? sum : p == 2 ? sqrt(sum) : pow(sum, 1 / (Value)p));
}

// The divisor counts the taps from `low` up to but not including `high`.
kernel void average_pool(global const Stored* x, global Stored* y, Walk windows, Taps taps, Spatial low, Spatial high) {
  const int id = get_global_id(0);
  if (id >= windows.count) return;
  const int4 at = walk_to(&windows, id);
  const Value sum = window_sum(x, &taps, at, 0);
  const Value count = taps_between(taps.axes[0], at.y, low.axes[0], high.axes[0]) *
                      taps_between(taps.axes[1], at.z, low.axes[1], high.axes[1]) *
                      taps_between(taps.axes[2], at.w, low.axes[2], high.axes[2]);
  store(y, id, sum / count);
}

#endif
