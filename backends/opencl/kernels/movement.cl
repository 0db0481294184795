// Kernels that only move bytes. They count in units of `width` bytes, so one program serves every element type.

#define FOR_ELEMENT_OF(width, ACTION) \
  switch (width) {                    \
    case 1: ACTION(uchar); break;     \
    case 2: ACTION(ushort); break;    \
    case 4: ACTION(uint); break;      \
    default: ACTION(ulong); break;    \
  }
#define FOR_UNIT_OF(width, ACTION) \
  if (width == 16) {               \
    ACTION(uint4);                 \
  } else {                         \
    FOR_ELEMENT_OF(width, ACTION)  \
  }

void move(global const uchar* from, int source, global uchar* to, int target, int width) {
#define MOVE(Unit) ((global Unit*)to)[target] = ((global const Unit*)from)[source]
  FOR_UNIT_OF(width, MOVE)
}

// Moves `length` units, which is at most RUN_LENGTH. `first` and `step` hold the source's and the target's.
void move_run(global const uchar* from, global uchar* to, int2 first, int2 step, int length, int width){
#define MOVE_RUN(Unit)                                                             \
  {                                                                                \
    Unit held[RUN_LENGTH];                                                         \
    UNROLLED for (int i = 0; i < RUN_LENGTH; ++i) {                                \
      held[i] = ((global const Unit*)from)[first.x + min(i, length - 1) * step.x]; \
    }                                                                              \
    UNROLLED for (int i = 0; i < RUN_LENGTH; ++i) {                                \
      if (i < length) ((global Unit*)to)[first.y + i * step.y] = held[i];          \
    }                                                                              \
  }
    FOR_UNIT_OF(width, MOVE_RUN)}

ulong read_element(global const uchar* from, int source, int width) {
#define READ(Unit) return ((global const Unit*)from)[source]
  FOR_ELEMENT_OF(width, READ)
}

void write_element(global uchar* to, int target, int width, ulong bits) {
#define WRITE(Unit) ((global Unit*)to)[target] = bits
  FOR_ELEMENT_OF(width, WRITE)
}

// Fills a unit with copies of one element, or with zeros if there is none.
void fill(global const uchar* element, int element_width, global uchar* to, int target, int width) {
  global uchar* unit = to + (size_t)target * width;
  for (int i = 0; i < width; ++i) unit[i] = element ? element[i & (element_width - 1)] : 0;
}

// The walk gives the offsets of x and y.
kernel void strided_copy(global const uchar* x, global uchar* y, Walk walk, Run run, int width) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  move_run(x, y, walk_to(&walk, id).xy, (int2)(run.step[0], run.step[1]), run.length, width);
}

// It follows the output, so that narrow inputs too are written in whole cache lines.
kernel void join(global const uchar* x0, global const uchar* x1, global const uchar* x2, global const uchar* x3,
                 global const uchar* x4, global const uchar* x5, global const uchar* x6, global const uchar* x7,
                 global uchar* y, Band band, int width) {
  const int id = get_global_id(0);
  if (id >= band.walk.count) return;
  const int4 at = walk_to(&band.walk, id);
  global const uchar* x = x0;
  int first = 0;
  int end = band.first_column[1];
#define TAKE_IF_REACHED(i)            \
  if (at.y >= band.first_column[i]) { \
    x = x##i;                         \
    first = band.first_column[i];     \
    end = band.first_column[i + 1];   \
  }
  TAKE_IF_REACHED(1)
  TAKE_IF_REACHED(2)
  TAKE_IF_REACHED(3)
  TAKE_IF_REACHED(4)
  TAKE_IF_REACHED(5)
  TAKE_IF_REACHED(6)
  TAKE_IF_REACHED(7)

  int length = 1;
  UNROLLED for (int i = 1; i < RUN_LENGTH; ++i) length += at.x + i * band.rows_apart < band.rows;
  const int2 step = band.rows_apart * (int2)(end - first, band.y_row_step);
  move_run(x, y, (int2)(at.x * (end - first) + at.y - first, at.z), step, length, width);
}

// A work-group turns one square in local memory, so that both its reads and its writes are of neighbouring elements.
kernel void transpose_tiled(global const uchar* x, global uchar* y, Transposition shape, int width) {
  local ulong tile[TRANSPOSE_SIDE * (TRANSPOSE_SIDE + 1)];
  const int4 at = walk_to(&shape.tiles, get_group_id(0));
  const int rows = min(shape.rows - at.z, (int)TRANSPOSE_SIDE);
  const int columns = min(shape.columns - at.w, (int)TRANSPOSE_SIDE);
  const int along = get_local_id(0) % TRANSPOSE_SIDE;
  const int first_line = get_local_id(0) / TRANSPOSE_SIDE;

#define EACH_LINE(line)                                                                \
  for (int line = first_line, i = 0; i < TRANSPOSE_SIDE * TRANSPOSE_SIDE / WIDE_GROUP; \
       ++i, line += WIDE_GROUP / TRANSPOSE_SIDE)
  // Past the edges it reads the last row and column again, so that no load waits behind a branch.
#define READ_TILE(Unit)                                                                        \
  EACH_LINE(row) {                                                                             \
    const int source = at.x + min(row, rows - 1) * shape.x_row_step + min(along, columns - 1); \
    ((local Unit*)tile)[row * (TRANSPOSE_SIDE + 1) + along] = ((global const Unit*)x)[source]; \
  }
#define WRITE_TILE(Unit)                                                                                         \
  EACH_LINE(column) {                                                                                            \
    const Unit unit = ((local Unit*)tile)[along * (TRANSPOSE_SIDE + 1) + column];                                \
    if (column < columns && along < rows) ((global Unit*)y)[at.y + column * shape.y_column_step + along] = unit; \
  }
  FOR_ELEMENT_OF(width, READ_TILE)
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_ELEMENT_OF(width, WRITE_TILE)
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

// In the next two, `image` gives the offset in the tensor with the smaller batch, and the position on each of its
// spatial axes, which may lie outside `extents`. `blocks` gives the offset in the other tensor.
bool is_in_image(int4 at, Spatial extents) {
  return is_within(at.y, extents.axes[0]) && is_within(at.z, extents.axes[1]) && is_within(at.w, extents.axes[2]);
}

int4 step_of(const Run* run) { return (int4)(run->step[0], run->step[1], run->step[2], run->step[3]); }

bool is_run_in_image(int4 at, const Run* run, Spatial extents) {
  return is_in_image(at, extents) && is_in_image(at + (run->length - 1) * step_of(run), extents);
}

kernel void space_to_batch(global const uchar* x, global uchar* y, Walk image, Run run, Walk blocks, int blocks_step,
                           Spatial extents, int width, global const uchar* pad_value, int element_width) {
  const int id = get_global_id(0);
  if (id >= image.count) return;
  int4 at = walk_to(&image, id);
  int target = walk_to(&blocks, id).x;
  if (is_run_in_image(at, &run, extents)) {
    move_run(x, y, (int2)(at.x, target), (int2)(run.step[0], blocks_step), run.length, width);
    return;
  }
  for (int i = 0; i < run.length; ++i, at += step_of(&run), target += blocks_step) {
    if (is_in_image(at, extents)) {
      move(x, at.x, y, target, width);
    } else {
      fill(pad_value, element_width, y, target, width);
    }
  }
}

kernel void batch_to_space(global const uchar* x, global uchar* y, Walk image, Run run, Walk blocks, int blocks_step,
                           Spatial extents, int width) {
  const int id = get_global_id(0);
  if (id >= image.count) return;
  int4 at = walk_to(&image, id);
  int source = walk_to(&blocks, id).x;
  if (is_run_in_image(at, &run, extents)) {
    move_run(x, y, (int2)(source, at.x), (int2)(blocks_step, run.step[0]), run.length, width);
    return;
  }
  for (int i = 0; i < run.length; ++i, at += step_of(&run), source += blocks_step) {
    if (is_in_image(at, extents)) move(x, source, y, at.x, width);
  }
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
