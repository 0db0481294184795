// Every work-item of the group gets the sum. Their number must be a power of two.
float group_sum(float own, __local float* partial) {
  const int lane = get_local_id(0);
  partial[lane] = own;
  for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) partial[lane] += partial[lane + reach];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const float sum = partial[0];
  barrier(CLK_LOCAL_MEM_FENCE);  // The next call overwrites it.
  return sum;
}

// Stage 0: a work-group for each channel of one image. It takes two passes, since E[x^2] - E[x]^2 would cancel.
__kernel void norm_moments(__global const float* x, __global float* moments, __local float* partial, int height,
                           int width) {
  const int channel = get_global_id(1);
  const int count = height * width;
  __global const float* plane = x + channel * count;

  float sum = 0;
  for (int i = get_local_id(0); i < count; i += get_local_size(0)) sum += plane[i];
  const float mean = group_sum(sum, partial) / count;

  float squares = 0;
  for (int i = get_local_id(0); i < count; i += get_local_size(0)) squares += (plane[i] - mean) * (plane[i] - mean);
  const float variance = group_sum(squares, partial) / count;

  if (get_local_id(0) == 0) {
    moments[2 * channel] = mean;
    moments[2 * channel + 1] = variance;
  }
}

// Stage 1: a work-item for each element.
__kernel void norm_apply(__global const float* x, __global const float* moments, __global float* y, int height,
                         int width, float epsilon) {
  const int channel = get_global_id(1);
  const int count = height * width;
  if (get_global_id(0) >= count) return;
  const int i = channel * count + get_global_id(0);
  y[i] = (x[i] - moments[2 * channel]) / sqrt(moments[2 * channel + 1] + epsilon);
}
