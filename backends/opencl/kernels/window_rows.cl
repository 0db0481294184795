// The left operand of product.cl, for Conv. A row is one window, in the order in which the weights are stored.

typedef WindowRows LeftRows;

int4 row_start(const LeftRows* rows, int row) {
  int4 start = walk_to(&rows->windows, row);
  start.x *= rows->taps.image_step;
  return start;
}

int output_row(const LeftRows* rows, const Product* product, int row) {
  return row / rows->pixels * rows->y_image_step + row % rows->pixels * product->y_row_step;
}

int tap_count(const Taps* taps) {
  return taps->axes[0].kernel_extent * taps->axes[1].kernel_extent * taps->axes[2].kernel_extent;
}

Wrapping row_element(const LeftRows* rows, global const Stored* a, int4 start, int k) {
  const Taps* taps = &rows->taps;
  const uint period = rows->channels_last ? taps->channels : tap_count(taps);
  const int channel = rows->channels_last ? k % period : k / period;
  const uint tap = rows->channels_last ? k / period : k % period;
  const uint height = taps->axes[1].kernel_extent;
  const uint width = taps->axes[2].kernel_extent;
  const int offset = tap_offset(taps, start, tap / width / height, tap / width % height, tap % width);
  return offset < 0 ? 0 : load(a, start.x + offset + channel * taps->channel_step);
}

Wrapping row_times_column(const LeftRows* rows, const Product* product, global const Stored* a, int4 start,
                          global const Stored* b, int column) {
  const Taps* taps = &rows->taps;
  const int tap_step = rows->channels_last ? taps->channels : 1;
  const int channel_step = rows->channels_last ? 1 : tap_count(taps);
  Wrapping sum = 0;
  for (int i = 0; i < taps->axes[0].kernel_extent; ++i) {
    for (int j = 0; j < taps->axes[1].kernel_extent; ++j) {
      for (int k = 0; k < taps->axes[2].kernel_extent; ++k, column += tap_step) {
        const int offset = tap_offset(taps, start, i, j, k);
        if (offset < 0) continue;
        for (int channel = 0; channel < taps->channels; ++channel) {
          sum += load(a, start.x + offset + channel * taps->channel_step) * load(b, column + channel * channel_step);
        }
      }
    }
  }
  return sum;
}
