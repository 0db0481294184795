// Matrix products. The file before this one says what a row of the left operand is, by defining `LeftRows`, row_start(),
// output_row(), row_element() and row_times_column().

#ifdef IS_FLOAT
Wrapping scaled(float factor, Wrapping value) { return factor * value; }
#else
Wrapping scaled(float factor, Wrapping value) { return (Wrapping)(long)factor * value; }
#endif

void store_result(const LeftRows* rows, const Product* product, global const Stored* c, global Stored* y, int4 batch,
                  int row, int column, Wrapping sum) {
  Wrapping result = scaled(product->alpha, sum);
  if (c) {
    result += scaled(product->beta, load(c, batch.z + row * product->c_row_step + column * product->c_column_step));
  }
  const int target = batch.w + output_row(rows, product, row) + column * product->y_column_step;
  store(y, target, activate(product->activation, result));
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
#define TILE_DEPTH GROUP_SIDE
// One more than is used, so that work-items that write down a column reach different banks.
#define TILE_PITCH (TILE_SIDE + 1)

void multiply_tiles(local const Wrapping* a_tile, local const Wrapping* b_tile, Wrapping* sums) {
  for (int k = 0; k < TILE_DEPTH; ++k) {
#pragma unroll
    for (int i = 0; i < ITEM_SIDE; ++i) {
#pragma unroll
      for (int j = 0; j < ITEM_SIDE; ++j) {
        sums[i * ITEM_SIDE + j] += a_tile[k * TILE_PITCH + i * GROUP_SIDE] * b_tile[k * TILE_PITCH + j * GROUP_SIDE];
      }
    }
  }
}

// A work-group for each square tile of outputs. It takes both operands through local memory, TILE_DEPTH terms at a
// time, with zeros beyond their edges.
kernel void product_tiled(global const Stored* a, global const Stored* b, global const Stored* c, global Stored* y,
                          Product product, LeftRows rows) {
  local Wrapping a_tile[TILE_DEPTH * TILE_PITCH];
  local Wrapping b_tile[TILE_DEPTH * TILE_PITCH];

  const Tile tile = tile_of(product.m, product.n, TILE_SIDE);
  const int4 batch = walk_to(&product.batches, tile.matrix);

  // Neighbouring work-items load neighbouring elements, whichever way an operand is stored.
  const int across = get_local_id(0) % GROUP_SIDE;
  const int down = get_local_id(0) / GROUP_SIDE;
  const int a_k = product.a_runs_along_k ? across : down;
  const int a_row = product.a_runs_along_k ? down : across;
  const int b_k = product.b_k_step == 1 ? across : down;
  const int b_column = product.b_k_step == 1 ? down : across;

  int4 starts[ITEM_SIDE];
  for (int i = 0; i < ITEM_SIDE; ++i) {
    starts[i] = first_of_row(&rows, batch, min(tile.top + a_row + i * GROUP_SIDE, product.m - 1));
  }
  Wrapping sums[ITEM_SIDE * ITEM_SIDE];
  for (int i = 0; i < ITEM_SIDE * ITEM_SIDE; ++i) sums[i] = 0;

  // No path skips the barriers, which would make PoCL compile the code after them twice.
  int k = 0;
  do {
    for (int i = 0; i < ITEM_SIDE; ++i) {
      const int column = tile.left + b_column + i * GROUP_SIDE;
      const bool in_b = k + b_k < product.k && column < product.n;
      a_tile[a_k * TILE_PITCH + a_row + i * GROUP_SIDE] =
          k + a_k < product.k ? row_element(&rows, a, starts[i], k + a_k) : 0;
      b_tile[b_k * TILE_PITCH + b_column + i * GROUP_SIDE] =
          in_b ? load(b, batch.y + (k + b_k) * product.b_k_step + column * product.b_column_step) : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_tiles(a_tile + down, b_tile + across, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
    k += TILE_DEPTH;
  } while (k < product.k);

  for (int i = 0; i < ITEM_SIDE * ITEM_SIDE; ++i) {
    const int row = tile.top + down + i / ITEM_SIDE * GROUP_SIDE;
    const int column = tile.left + across + i % ITEM_SIDE * GROUP_SIDE;
    if (row < product.m && column < product.n) store_result(&rows, &product, c, y, batch, row, column, sums[i]);
  }
}
