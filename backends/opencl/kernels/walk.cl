// How work-items find their elements.

// In the work-groups of kernels whose size the device chooses.
#define WIDE_GROUP (GROUP_SIDE * GROUP_SIDE)

#define UNROLLED _Pragma("unroll")
// What a GPU needs to keep an array in registers only makes a CPU's compiler slow.
#ifdef IS_GPU
#define UNROLLED_ON_GPU UNROLLED
#else
#define UNROLLED_ON_GPU
#endif

int4 walk_to(const Walk* walk, uint position) {
  int4 at = (int4)(walk->first[0], walk->first[1], walk->first[2], walk->first[3]);
  // Unrolled, so that a GPU reads the struct where it was passed and need not copy it.
  UNROLLED for (int axis = 0; axis < MAX_AXES; ++axis) {
    if (axis == walk->rank) break;
    const uint outer = mul_hi(position, walk->by_extent[axis].multiplier) >> walk->by_extent[axis].shift;
    const int index = position - outer * walk->extent[axis];
    at += index * (int4)(walk->step[axis][0], walk->step[axis][1], walk->step[axis][2], walk->step[axis][3]);
    position = outer;
  }
  return at;
}

bool is_within(int index, int extent) { return (uint)index < (uint)extent; }

// Where tap (i, j, k) lies in one channel of the image, or -1 if it is in the padding. The window starts at `at.yzw`.
int tap_offset(const Taps* taps, int4 at, int i, int j, int k) {
  const int depth = at.y + i * taps->axes[0].dilation;
  const int row = at.z + j * taps->axes[1].dilation;
  const int column = at.w + k * taps->axes[2].dilation;
  const bool inside = is_within(depth, taps->axes[0].extent) && is_within(row, taps->axes[1].extent) &&
                      is_within(column, taps->axes[2].extent);
  return inside ? depth * taps->axes[0].step + row * taps->axes[1].step + column * taps->axes[2].step : -1;
}

// The square that a work-group takes, in a batch of matrices.
typedef struct {
  int matrix;
  int top;
  int left;
} Tile;

Tile tile_of(int rows, int columns, int side) {
  const int across = (columns + side - 1) / side;
  const int down = (rows + side - 1) / side;
  const int group = get_group_id(0);
  const Tile tile = {group / across / down, group / across % down * side, group % across * side};
  return tile;
}

// A team is `lanes` neighbours in a work-group that share one sum. Their number is a power of two.
typedef struct {
  int index;
  int lane;
  int first;  // The local id of lane 0.
} Team;

Team team_of(int lanes) {
  const int id = get_local_id(0);
  const Team team = {get_group_id(0) * ((int)get_local_size(0) / lanes) + id / lanes, id % lanes, id - id % lanes};
  return team;
}

// The walk gives the place of the scale but for its block, and the place on the blocked axis.
int scale_index(const Scaling* scaling, int id) {
  const int4 at = walk_to(&scaling->walk, id);
  return at.x + at.y / scaling->block * scaling->block_step;
}
