// The image, the scale and the statistics may each have another float type, so those are arguments. The program's own
// type is f64 if any of them is, else f32.

Value load_as(int type, global const void* tensor, int at) {
  switch (type) {
    case F16: return load_f16(tensor, at);
    case BF16: return load_bf16(tensor, at);
    case F32: return ((global const float*)tensor)[at];
    default: return load(tensor, at);
  }
}

void store_as(int type, global void* tensor, int at, Value value) {
  switch (type) {
    case F16: store_f16(tensor, at, value); break;
    case BF16: store_bf16(tensor, at, value); break;
    case F32: ((global float*)tensor)[at] = value; break;
    default: store(tensor, at, value); break;
  }
}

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
