// Kernels that only move bytes. They count in units of `width` bytes, so one program serves every element type.

void move(global const uchar* from, int source, global uchar* to, int target, int width) {
  switch (width) {
    case 1: to[target] = from[source]; break;
    case 2: ((global ushort*)to)[target] = ((global const ushort*)from)[source]; break;
    case 4: ((global uint*)to)[target] = ((global const uint*)from)[source]; break;
    case 8: ((global uint2*)to)[target] = ((global const uint2*)from)[source]; break;
    default: ((global uint4*)to)[target] = ((global const uint4*)from)[source]; break;
  }
}

// Fills a unit with copies of one element, or with zeros if there is none.
void fill(global const uchar* element, int element_width, global uchar* to, int target, int width) {
  global uchar* unit = to + (size_t)target * width;
  for (int i = 0; i < width; ++i) unit[i] = element ? element[i & (element_width - 1)] : 0;
}

// The walk gives the offsets of x and y.
kernel void strided_copy(global const uchar* x, global uchar* y, Walk walk, int width) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  move(x, at.x, y, at.y, width);
}

ulong read_element(global const uchar* from, int source, int width) {
  switch (width) {
    case 1: return from[source];
    case 2: return ((global const ushort*)from)[source];
    case 4: return ((global const uint*)from)[source];
    default: return ((global const ulong*)from)[source];
  }
}

void write_element(global uchar* to, int target, int width, ulong bits) {
  switch (width) {
    case 1: to[target] = bits; break;
    case 2: ((global ushort*)to)[target] = bits; break;
    case 4: ((global uint*)to)[target] = bits; break;
    default: ((global ulong*)to)[target] = bits; break;
  }
}

// A work-group turns one square in local memory, so that both its reads and its writes are of neighbouring elements.
kernel void transpose_tiled(global const uchar* x, global uchar* y, Transposition shape, int width) {
  local ulong tile[TRANSPOSE_SIDE][TRANSPOSE_SIDE + 1];
  const Tile place = tile_of(shape.rows, shape.columns, TRANSPOSE_SIDE);
  const int4 matrix = walk_to(&shape.matrices, place.matrix);
  const int rows = min(shape.rows - place.top, (int)TRANSPOSE_SIDE);
  const int columns = min(shape.columns - place.left, (int)TRANSPOSE_SIDE);
  const int along = get_local_id(0) % TRANSPOSE_SIDE;
  const int first_line = get_local_id(0) / TRANSPOSE_SIDE;

  for (int row = first_line; row < rows && along < columns; row += GROUP_SIZE / TRANSPOSE_SIDE) {
    tile[row][along] = read_element(x, matrix.x + (place.top + row) * shape.x_row_step + place.left + along, width);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int column = first_line; column < columns && along < rows; column += GROUP_SIZE / TRANSPOSE_SIDE) {
    const int target = matrix.y + (place.left + column) * shape.y_column_step + place.top + along;
    write_element(y, target, width, tile[along][column]);
  }
}

int modulo(int a, int b) { return (a % b + b) % b; }

// The index that a position outside the input repeats, or -1 for the constant.
int repeated_index(int mode, int index, int extent) {
  if (mode == PAD_CONSTANT) return -1;
  if (mode == PAD_WRAP) return modulo(index, extent);
  if (mode == PAD_EDGE || extent == 1) return clamp(index, 0, extent - 1);
  const int period = 2 * (extent - 1);
  const int phase = abs(index) % period;
  return min(phase, period - phase);
}

kernel void pad(global const uchar* x, global const uchar* pad_value, global uchar* y, Padding padding, int width) {
  const int id = get_global_id(0);
  if (id >= padding.count) return;
  int source = padding.first;
  int position = id;
  for (int i = 0; i < padding.rank; ++i) {
    const PadAxis axis = padding.axes[i];
    int index = position % axis.extent - axis.before;
    position /= axis.extent;
    if (!is_within(index, axis.kept)) index = repeated_index(padding.mode, index, axis.kept);
    if (index < 0) {
      fill(pad_value, width, y, id, width);
      return;
    }
    source += index * axis.step;
  }
  move(x, source, y, id, width);
}

// In the next two the walk follows the tensor with the larger batch. It gives the offset in the other one, and the
// position on each of its spatial axes, which may lie outside `extents`.
bool is_in_image(int4 at, Spatial extents) {
  return is_within(at.y, extents.axes[0]) && is_within(at.z, extents.axes[1]) && is_within(at.w, extents.axes[2]);
}

kernel void space_to_batch(global const uchar* x, global uchar* y, Walk walk, Spatial extents, int width,
                           global const uchar* pad_value, int element_width) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  if (is_in_image(at, extents)) {
    move(x, at.x, y, id, width);
  } else {
    fill(pad_value, element_width, y, id, width);
  }
}

kernel void batch_to_space(global const uchar* x, global uchar* y, Walk walk, Spatial extents, int width) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  if (is_in_image(at, extents)) move(x, id, y, at.x, width);
}

// The walk gives the offset, the time and the batch item.
kernel void reverse_sequence(global const uchar* x, global const long* lengths, global uchar* y, Walk walk,
                             int time_step, int width) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  const int length = lengths[at.z];
  const int time = at.y < length ? length - 1 - at.y : at.y;
  move(x, at.x + (time - at.y) * time_step, y, id, width);
}
