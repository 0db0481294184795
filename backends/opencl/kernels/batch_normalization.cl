// The image, the scale and the statistics may each have another float type, so those are arguments.

// The walk gives the channel.
kernel void batch_normalization(global const uchar* x, global const uchar* scale, global const uchar* bias,
                                global const uchar* mean, global const uchar* variance, global uchar* y, Walk walk,
                                float epsilon, int image_type, int scale_type, int statistics_type) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int channel = walk_to(&walk, id).x;
  const Value deviation = sqrt(load_as(statistics_type, variance, channel) + epsilon);
  const Value factor = load_as(scale_type, scale, channel) / deviation;
  const Value centred = load_as(image_type, x, id) - load_as(statistics_type, mean, channel);
  store_as(image_type, y, id, centred * factor + load_as(scale_type, bias, channel));
}
