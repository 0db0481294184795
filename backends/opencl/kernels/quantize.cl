// An absent zero point is 0.
int load_integer(int type, global const void* tensor, int at) {
  if (!tensor) return 0;
  switch (type) {
    case I8: return ((global const char*)tensor)[at];
    case U8: return ((global const uchar*)tensor)[at];
    case I16: return ((global const short*)tensor)[at];
    case U16: return ((global const ushort*)tensor)[at];
    default: return ((global const int*)tensor)[at];
  }
}

float load_number(int type, global const void* tensor, int at) {
  return type >= I8 ? load_integer(type, tensor, at) : load_as(type, tensor, at);
}

// Of a real number that has been divided by its scale.
void store_quantized(int type, global void* tensor, int at, float steps, int zero_point) {
  const float value = rint(steps) + zero_point;
  switch (type) {
    case I8: ((global char*)tensor)[at] = convert_char_sat(value); break;
    case U8: ((global uchar*)tensor)[at] = convert_uchar_sat(value); break;
    case I16: ((global short*)tensor)[at] = convert_short_sat(value); break;
    default: ((global ushort*)tensor)[at] = convert_ushort_sat(value); break;
  }
}

kernel void quantize(global const uchar* x, global const uchar* scale, global const uchar* zero_point, global uchar* y,
                     Scaling scaling) {
  const int id = get_global_id(0);
  if (id >= scaling.walk.count) return;
  const int at = scale_index(&scaling, id);
  const float steps = load_number(scaling.x_type, x, id) / load_number(scaling.scale_type, scale, at);
  store_quantized(scaling.y_type, y, id, steps, load_integer(scaling.y_type, zero_point, at));
}

kernel void dequantize(global const uchar* x, global const uchar* scale, global const uchar* zero_point,
                       global uchar* y, Scaling scaling) {
  const int id = get_global_id(0);
  if (id >= scaling.walk.count) return;
  const int at = scale_index(&scaling, id);
  const long steps = (long)load_integer(scaling.x_type, x, id) - load_integer(scaling.x_type, zero_point, at);
  store_as(scaling.y_type, y, id, steps * load_as(scaling.scale_type, scale, at));
}

// Each of `parts` work-items finds the bounds of its share of x and 0.
kernel void partial_bounds(global const float* x, global float2* bounds, int count, int parts) {
  const int id = get_global_id(0);
  if (id >= parts) return;
  float2 found = 0;
  for (int i = id; i < count; i += parts) found = (float2)(smaller(found.x, x[i]), larger(found.y, x[i]));
  bounds[id] = found;
}

kernel void span_bounds(global const float2* bounds, global float* scale, global uchar* zero_point, int parts) {
  if (get_global_id(0) > 0) return;
  float2 found = 0;
  for (int i = 0; i < parts; ++i) found = (float2)(smaller(found.x, bounds[i].x), larger(found.y, bounds[i].y));
  const float step = found.x == found.y ? 1 : (found.y - found.x) / 255;
  *scale = step;
  store_quantized(U8, zero_point, 0, -found.x / step, 0);
}

// The walk gives the place of the zero point.
kernel void centre(global const uchar* x, global const uchar* zero_point, global int* y, Walk walk, int type) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  y[id] = load_integer(type, x, id) - load_integer(type, zero_point, walk_to(&walk, id).x);
}

// The walk gives the places of the two operands' scales.
kernel void requantize(global const int* sums, global const uchar* a_scale, global const uchar* b_scale,
                       global const uchar* y_scale, global const uchar* zero_point, global uchar* y, Walk walk,
                       int scale_type, int y_type) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  const float factor =
      load_as(scale_type, a_scale, at.x) * load_as(scale_type, b_scale, at.y) / load_as(scale_type, y_scale, 0);
  store_quantized(y_type, y, id, sums[id] * factor, load_integer(y_type, zero_point, 0));
}
