// Kernels that write a pattern. They follow movement.cl.

ulong as_bits(Element element) { return upsample(element.high, element.low); }

// The walk gives the offset.
kernel void set_elements(global uchar* y, Walk walk, Element element, int width) {
  const int id = get_global_id(0);
  if (id < walk.count) write_element(y, walk_to(&walk, id).x, width, as_bits(element));
}

// The walk gives the diagonal: the column less the row.
kernel void triangle(global const uchar* x, global const long* k, global uchar* y, Walk walk, int upper, int width) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const long diagonal = walk_to(&walk, id).x;
  const long bound = k ? *k : 0;
  const bool is_kept = upper ? diagonal >= bound : diagonal <= bound;
  write_element(y, id, width, is_kept ? read_element(x, id, width) : 0);
}

#if defined(IS_FLOAT) || defined(INTEGER)

Value as_value(Element element) {
  union {
    ulong bits;
    Value value;
  } both = {as_bits(element)};
  return both.value;
}

kernel void range(global Stored* y, int count, Element start, Element delta) {
  const int id = get_global_id(0);
  if (id < count) store(y, id, (Wrapping)as_value(start) + (Wrapping)id * (Wrapping)as_value(delta));
}

#endif
