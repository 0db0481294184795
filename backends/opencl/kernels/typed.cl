// For kernels whose tensors each have a type of their own, which is then an argument. The program's type is f64 if any
// of them is, else f32.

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
