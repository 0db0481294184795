// One image, channels last. Output channel (dy * stride + dx) * channels + c is channel c of pixel (dy, dx) of a
// square.
__kernel void reorg(__global const float* x, __global float* y, int channels, int width, int stride) {
  const int depth = channels * stride * stride;
  const int f = get_global_id(0);
  const int column = get_global_id(1);
  const int row = get_global_id(2);
  if (f >= depth) return;  // The work size is rounded up to whole groups.

  const int dy = f / channels / stride;
  const int dx = f / channels % stride;
  const int pixel = (row * stride + dy) * width + column * stride + dx;
  y[(row * (width / stride) + column) * depth + f] = x[pixel * channels + f % channels];
}
