// The step of lstm.cl for large batches.

// A tile has as many rows of weights as of states. A slice is 64 work-items that each take 4 batch items of one unit,
// and 64 bytes of each row in a tile.
#define SLICES (WIDE_GROUP / 64)
#define SLICE_DEPTH (64 / (int)sizeof(Value))
#define DEPTH (SLICES * SLICE_DEPTH)
#define PITCH (DEPTH + 4)
#define LINES (WIDE_GROUP / DEPTH)
#define LOADS (TILE_ITEMS / LINES)
#define TILES_SIZE (2 * TILE_ITEMS * PITCH / 4)
#define SUMS_SIZE (SLICES * TILE_ITEMS * TILE_UNITS)

// Adds to the sums of 4 items, each for the four gates.
void multiply_slice(local const Wrapping4* h_tile, local const Wrapping4* r_tile, Value* sums) {
  UNROLLED_ON_GPU for (int k = 0; k < SLICE_DEPTH / 4; ++k) {
    UNROLLED for (int i = 0; i < 4 * GATES; ++i) {
      const Wrapping4 h = h_tile[i / GATES * (TILE_ITEMS / 4) * PITCH / 4 + k];
      const Wrapping4 r = r_tile[i % GATES * TILE_UNITS * PITCH / 4 + k];
      sums[i] = sums[i] + h.x * r.x + h.y * r.y + h.z * r.z + h.w * r.w;
    }
  }
}

// A work-group for each tile of units and items, so that a weight is fetched once for many items. It needs `projected`.
// `tiles` gives the direction, the first item and the first unit.
kernel __attribute__((reqd_work_group_size(WIDE_GROUP, 1, 1))) void lstm_step_tiled(STEP_PARAMETERS, Walk tiles) {
  // First the tiles of h and r, and in the end each slice's sums.
  local Wrapping4 shared[TILES_SIZE > SUMS_SIZE ? TILES_SIZE : SUMS_SIZE];
  const int hidden = first_cell.hidden;
  const int id = get_local_id(0);
  const int4 tile = walk_to(&tiles, get_group_id(0));
  const int slice = id / 64;
  const int own_unit = id % TILE_UNITS;
  const int own_item = id % 64 / TILE_UNITS;

  global const Stored* h = step > 0 ? carried_h : initial_h;
  int h_starts[LOADS];  // -1 for an item that has no state to read.
  int r_starts[LOADS];
  UNROLLED_ON_GPU for (int i = 0; i < LOADS; ++i) {
    const int line = id / DEPTH + i * LINES;
    const Unit item = unit_at(&sequence, lengths, hidden, tile.x, tile.y + line, 0, step);
    h_starts[i] = h && item.is_running ? carried_half(&sequence, hidden, step) + item.first_state : -1;
    const int row = row_of_gate(&first_cell, tile.x, line / TILE_UNITS, min(tile.z + line % TILE_UNITS, hidden - 1));
    r_starts[i] = sequence.r_first + row * sequence.r_row_step;
  }
  Value sums[4 * GATES];
  UNROLLED for (int i = 0; i < 4 * GATES; ++i) sums[i] = 0;

  // As in product_tiled, the next terms are loaded while the last are multiplied.
  int k = 0;
  do {
    const int term = k + id % DEPTH;
    Value h_next[LOADS];
    Value r_next[LOADS];
    UNROLLED_ON_GPU for (int i = 0; i < LOADS; ++i) {
      h_next[i] = term < hidden && h_starts[i] >= 0 ? load(h, h_starts[i] + term) : 0;
      r_next[i] = term < hidden && h ? load(r, r_starts[i] + term) : 0;
    }
    local const Wrapping4* own = shared + slice * SLICE_DEPTH / 4;
    if (k > 0) multiply_slice(own + own_item * PITCH / 4, own + (TILE_ITEMS + own_unit) * PITCH / 4, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED_ON_GPU for (int i = 0; i < LOADS; ++i) {
      local Value* place = (local Value*)shared + (id / DEPTH + i * LINES) * PITCH + id % DEPTH;
      place[0] = h_next[i];
      place[TILE_ITEMS * PITCH] = r_next[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    k += DEPTH;
  } while (k < hidden + DEPTH);

  UNROLLED for (int i = 0; i < 4; ++i) {
    shared[(slice * 4 + i) * 64 + id % 64] =
        (Wrapping4)(sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int place = id; place < TILE_ITEMS * TILE_UNITS; place += WIDE_GROUP) {
    const Unit unit = unit_at(&sequence, lengths, hidden, tile.x, tile.y + place / TILE_UNITS, tile.z + own_unit, step);
    Wrapping4 total = 0;
    for (int i = 0; i < SLICES; ++i) total += shared[i * TILE_ITEMS * TILE_UNITS + place];
    Value gates[GATES];
    unpack(total, gates);
    if (unit.exists) finish_step(STEP_ARGUMENTS, unit, gates);
  }
}
