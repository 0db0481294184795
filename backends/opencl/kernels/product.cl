// Matrix products. The file before this one says what a row of the left operand is, by defining `LeftRows`,
// row_start(), output_row(), row_element() and row_times_column().

#ifdef IS_FLOAT
Wrapping scaled(float factor, Wrapping value) { return factor * value; }
#else
Wrapping scaled(float factor, Wrapping value) { return (Wrapping)(long)factor * value; }
#endif

// Before the activation.
Wrapping result_of(const Product* product, global const Stored* c, int4 batch, int row, int column, Wrapping sum) {
  const Wrapping result = scaled(product->alpha, sum);
  if (!c) return result;
  return result + scaled(product->beta, load(c, batch.z + row * product->c_row_step + column * product->c_column_step));
}

void store_result(const LeftRows* rows, const Product* product, global const Stored* c, global Stored* y, int4 batch,
                  int row, int column, Wrapping sum) {
  const int target = batch.w + output_row(rows, product, row) + column * product->y_column_step;
  store(y, target, activate(product->activation, result_of(product, c, batch, row, column, sum)));
}

int4 first_of_row(const LeftRows* rows, int4 batch, int row) { return row_start(rows, row) + (int4)(batch.x, 0, 0, 0); }

// A work-item for each output, for products too narrow to fill a tile. `outputs` gives the batch, row and column.
kernel void product_direct(global const Stored* a, global const Stored* b, global const Stored* c, global Stored* y,
                           Product product, LeftRows rows, Walk outputs) {
  const int id = get_global_id(0);
  if (id >= outputs.count) return;
  const int4 at = walk_to(&outputs, id);
  const int4 batch = walk_to(&product.batches, at.x);
  const int column = batch.y + at.z * product.b_column_step;
  const Wrapping sum = row_times_column(&rows, &product, a, first_of_row(&rows, batch, at.y), b, column);
  store_result(&rows, &product, c, y, batch, at.y, at.z, sum);
}

#define TILE_SIDE (GROUP_SIDE * ITEM_SIDE)
#define TILE_DEPTH 8
// Longer than is used, so that work-items that write down a column reach different banks.
#define TILE_PITCH (TILE_SIDE + 4)
#define TILE_SIZE (TILE_DEPTH * TILE_PITCH)
// The rows of a tile that a work-group loads at once, and how often it does so.
#define LINES (WIDE_GROUP / TILE_DEPTH)
#define LOADS (TILE_SIDE / LINES)

// A work-item's rows and columns come in fours, which it reads from a tile at once.
int place_in_tile(int work_item, int i) { return (i / 4 * GROUP_SIDE + work_item) * 4 + i % 4; }

void multiply_tiles(local const Wrapping4* a_tile, local const Wrapping4* b_tile, Wrapping* sums) {
  UNROLLED_ON_GPU for (int k = 0; k < TILE_DEPTH; ++k) {
    Wrapping a[ITEM_SIDE];
    Wrapping b[ITEM_SIDE];
    UNROLLED for (int i = 0; i < ITEM_SIDE / 4; ++i) {
      unpack(a_tile[k * TILE_PITCH / 4 + i * GROUP_SIDE], a + 4 * i);
      unpack(b_tile[k * TILE_PITCH / 4 + i * GROUP_SIDE], b + 4 * i);
    }
    UNROLLED for (int i = 0; i < ITEM_SIDE * ITEM_SIDE; ++i) sums[i] += a[i / ITEM_SIDE] * b[i % ITEM_SIDE];
  }
}

// Zeros past the last term.
void fetch(const LeftRows* rows, const Product* product, global const Stored* a, const int4* a_starts, int a_k,
           global const Stored* b, const int* b_starts, int b_k, Wrapping* a_next, Wrapping* b_next) {
  UNROLLED_ON_GPU for (int i = 0; i < LOADS; ++i) {
    a_next[i] = a_k < product->k ? row_element(rows, a, a_starts[i], a_k) : 0;
    b_next[i] = b_k < product->k ? load(b, b_starts[i] + b_k * product->b_k_step) : 0;
  }
}

// A work-group for each square tile of outputs. It takes both operands through local memory, TILE_DEPTH terms at a
// time, and loads the next terms while it multiplies. Past the edges it repeats the last row and column.
kernel __attribute__((reqd_work_group_size(WIDE_GROUP, 1, 1))) void product_tiled(global const Stored* a,
                                                                                  global const Stored* b,
                                                                                  global const Stored* c,
                                                                                  global Stored* y, Product product,
                                                                                  LeftRows rows) {
  // Each has two halves that take turns.
  local Wrapping4 a_tiles[2 * TILE_SIZE / 4];
  local Wrapping4 b_tiles[2 * TILE_SIZE / 4];

  const Tile tile = tile_of(product.m, product.n, TILE_SIDE);
  const int4 batch = walk_to(&product.batches, tile.matrix);
  const int id = get_local_id(0);
  const int across = id % GROUP_SIDE;
  const int down = id / GROUP_SIDE;

  // Neighbouring work-items load neighbouring elements, whichever way an operand is stored.
  const int a_k = product.a_runs_along_k ? id % TILE_DEPTH : id / LINES;
  const int a_row = product.a_runs_along_k ? id / TILE_DEPTH : id % LINES;
  const int b_k = product.b_k_step == 1 ? id % TILE_DEPTH : id / LINES;
  const int b_column = product.b_k_step == 1 ? id / TILE_DEPTH : id % LINES;
  int4 a_starts[LOADS];
  int b_starts[LOADS];
  UNROLLED_ON_GPU for (int i = 0; i < LOADS; ++i) {
    a_starts[i] = first_of_row(&rows, batch, min(tile.top + a_row + i * LINES, product.m - 1));
    b_starts[i] = batch.y + min(tile.left + b_column + i * LINES, product.n - 1) * product.b_column_step;
  }
  Wrapping sums[ITEM_SIDE * ITEM_SIDE];
  UNROLLED for (int i = 0; i < ITEM_SIDE * ITEM_SIDE; ++i) sums[i] = 0;

  Wrapping a_next[LOADS];
  Wrapping b_next[LOADS];
  fetch(&rows, &product, a, a_starts, a_k, b, b_starts, b_k, a_next, b_next);

  // No path skips the barrier, which would make PoCL compile the code after it twice.
  int k = 0;
  int turn = 0;
  do {
    UNROLLED_ON_GPU for (int i = 0; i < LOADS; ++i) {
      ((local Wrapping*)a_tiles)[turn + a_k * TILE_PITCH + a_row + i * LINES] = a_next[i];
      ((local Wrapping*)b_tiles)[turn + b_k * TILE_PITCH + b_column + i * LINES] = b_next[i];
    }
    k += TILE_DEPTH;
    fetch(&rows, &product, a, a_starts, k + a_k, b, b_starts, k + b_k, a_next, b_next);
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_tiles(a_tiles + turn / 4 + down, b_tiles + turn / 4 + across, sums);
    turn = TILE_SIZE - turn;
  } while (k < product.k);

  // Each branch has its own copy, since an array that a loop indexes cannot stay in registers.
  if (product.activation.kind == NO_ACTIVATION || product.activation.kind == RELU) {
    Wrapping results[ITEM_SIDE * ITEM_SIDE];
    UNROLLED for (int i = 0; i < ITEM_SIDE * ITEM_SIDE; ++i) results[i] = sums[i];
    UNROLLED_ON_GPU for (int i = 0; i < ITEM_SIDE; ++i) {
      const int row = tile.top + place_in_tile(down, i);
      if (row >= product.m) continue;
      const int first = batch.w + output_row(&rows, &product, row);
      UNROLLED_ON_GPU for (int j = 0; j < ITEM_SIDE; ++j) {
        const int column = tile.left + place_in_tile(across, j);
        if (column >= product.n) continue;
        const Value result = result_of(&product, c, batch, row, column, results[i * ITEM_SIDE + j]);
        store(y, first + column * product.y_column_step, product.activation.kind == RELU ? larger(result, 0) : result);
      }
    }
    return;
  }
  Wrapping results[ITEM_SIDE * ITEM_SIDE];
  UNROLLED for (int i = 0; i < ITEM_SIDE * ITEM_SIDE; ++i) results[i] = sums[i];
  for (int i = 0; i < ITEM_SIDE * ITEM_SIDE; ++i) {
    const int row = tile.top + place_in_tile(down, i / ITEM_SIDE);
    const int column = tile.left + place_in_tile(across, i % ITEM_SIDE);
    if (row < product.m && column < product.n) store_result(&rows, &product, c, y, batch, row, column, results[i]);
  }
}
