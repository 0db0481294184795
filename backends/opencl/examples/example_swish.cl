// With no WorkSizes there is one work-item for each element, and none to spare.
__kernel void swish(__global const INPUT0_TYPE* x, __global OUTPUT0_TYPE* y) {
  const size_t i = get_global_id(0);
  const float value = x[i];
  y[i] = value / (1.0f + exp(-(float)(BETA)*value));
}
