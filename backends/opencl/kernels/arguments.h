// What the host passes to kernels by value. Both C++ and OpenCL C compile this file, so every member is 32 bits wide.
// Offsets and steps count elements.
#ifdef __cplusplus
#pragma once
namespace assay::opencl {
#endif

enum {
  // Of a kernel that does not tile. A device with a lower limit gets smaller groups.
  GROUP_SIZE = 64,
  MAX_AXES = 8,
  SPATIAL_AXES = 3,
  TRANSPOSE_SIDE = 32,
  // A work-item that moves units loads this many before it stores one, since a GPU needs many loads in flight.
  RUN_LENGTH = 4,
  JOINED_INPUTS = 8,
  // A work-group of lstm_step_tiled advances this many hidden units of this many batch items.
  TILE_UNITS = 8,
  TILE_ITEMS = 32,
};

// Divides any number below 2^31 by one of 2 or more, as mul_hi(number, multiplier) >> shift.
typedef struct {
  unsigned multiplier;
  int shift;
} Divisor;

// Counts through `count` positions, and gives four coordinates at each: `first`, plus each index times its steps.
typedef struct {
  int count;
  int rank;
  int first[4];
  int extent[MAX_AXES];  // Innermost first.
  Divisor by_extent[MAX_AXES];
  int step[MAX_AXES][4];
} Walk;

// The `length` positions that a work-item takes from each one of a Walk.
typedef struct {
  int length;
  int step[4];
} Run;

// Inputs that lie side by side, as a band of columns in a matrix.
typedef struct {
  Walk walk;  // Gives the row, the column in the band and the offset in y.
  int rows;
  int rows_apart;  // Those that one work-item moves.
  int y_row_step;
  int first_column[JOINED_INPUTS + 1];  // Of each input, and the end.
} Band;

// In the order of ops::Activation::Kind.
enum {
  SIGMOID,
  TANH,
  RELU,
  AFFINE,
  LEAKY_RELU,
  THRESHOLDED_RELU,
  SCALED_TANH,
  HARD_SIGMOID,
  ELU,
  SOFTSIGN,
  SOFTPLUS,
  CLIP,
  NO_ACTIVATION,
};

typedef struct {
  int kind;
  float alpha;
  float beta;
} Activation;

// clang-format off
// In the order of ops::Unary::Function. Those that are also activations run as such.
enum {
  F_ABS = 3, F_NEG, F_SIGN, F_FLOOR, F_CEIL, F_ROUND, F_NOT, F_BITWISE_NOT,
  F_EXP, F_LOG, F_SQRT, F_RECIPROCAL, F_ERF, F_SIN, F_COS, F_TAN, F_ASIN, F_ACOS, F_ATAN, F_SINH, F_COSH, F_ASINH,
  F_ACOSH, F_ATANH, F_LOG1P, F_EXPM1, F_SELU = F_EXPM1 + 2, F_CELU, F_SHRINK = F_CELU + 3, F_HARD_SWISH = F_SHRINK + 2,
  F_MISH = F_HARD_SWISH + 3, F_GELU, F_TANH_GELU,
};
enum {
  ADD, SUBTRACT, MULTIPLY, DIVIDE, LARGER, SMALLER, PRELU, REMAINDER, MODULO,
  SHIFT_LEFT, SHIFT_RIGHT, BITS_AND, BITS_OR, BITS_XOR,
};
// clang-format on
// How two numbers are ordered. With a NaN, none of these holds.
enum { IS_BELOW = 1, IS_EQUAL = 2, IS_ABOVE = 4 };
enum { FINDS_NAN = 1, FINDS_MINUS_INFINITY = 2, FINDS_INFINITY = 4 };
// In the order of ops::Reduce::Function.
enum { SUM, MEAN, MAXIMUM, MINIMUM, PRODUCT, SUM_OF_MAGNITUDES, SUM_OF_SQUARES, NORM, LOG_SUM, LOG_SUM_EXP };
enum { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP };
// In the order of DType.
enum { F32, F16, BF16, F64, I8, I16, I32, I64, U8, U16, U32, U64, BOOLEAN };

// The rows of a tensor along one axis.
typedef struct {
  int count;
  int extent;
  int step;
} Rows;

// A batch of matrices that x stores row by row, and y column by column.
typedef struct {
  Walk tiles;  // Gives each square's offsets in x and y, and its first row and column.
  int rows;
  int columns;
  int x_row_step;
  int y_column_step;
} Transposition;

// How tuples of run-time indices address a tensor.
typedef struct {
  Walk walk;  // Gives the offsets in the data, in the indices and in the updates.
  int index_width;
  int length;  // Of a tuple.
  int extent[MAX_AXES];
  int step[MAX_AXES];
} Lookup;

// In the order of ops::Scatter::Reduction.
enum { SCATTER_NONE, SCATTER_ADD, SCATTER_MUL, SCATTER_MAX, SCATTER_MIN };

// The bits of one element of any type.
typedef struct {
  unsigned low;
  unsigned high;
} Element;

typedef struct {
  int extent;  // Of the output.
  int before;
  int kept;  // What cropping leaves of the input.
  int step;
} PadAxis;

typedef struct {
  int count;
  int rank;
  int mode;
  int first;
  PadAxis axes[MAX_AXES];  // Innermost first.
} Padding;

typedef struct {
  int extent;
  int kernel_extent;
  int dilation;
  int step;
} TapAxis;

// Where a window reads an image. Outermost first; an image with fewer spatial axes gets leading ones of extent 1.
typedef struct {
  TapAxis axes[SPATIAL_AXES];
  int channels;  // For a convolution, those of one group.
  int channel_step;
  int image_step;
} Taps;

typedef struct {
  int axes[SPATIAL_AXES];
} Spatial;

// y = activation(alpha * a.b + beta * c) for a batch of [m, k] by [k, n] matrices. Other structs say where `a` lies.
typedef struct {
  Walk batches;  // Gives the offsets of a, b, c and y.
  int m;
  int n;
  int k;
  int a_runs_along_k;
  int b_k_step;
  int b_column_step;
  int c_row_step;
  int c_column_step;
  int y_row_step;
  int y_column_step;
  float alpha;
  float beta;
  Activation activation;
} Product;

// The rows of a matrix.
typedef struct {
  int row_step;
  int k_step;
} MatrixRows;

// The windows of a convolution, as the rows of a matrix that is never stored.
typedef struct {
  Walk windows;  // Gives the image, and the first tap's position on each axis.
  Taps taps;
  int channels_last;
  int pixels;  // In one output image.
  int y_image_step;
} WindowRows;

// The weights of a ConvTranspose.
typedef struct {
  int features;
  int group_features;
  int channel_step;
  int feature_step;
  int tap_step;
} TransposedFilter;

// As ops::ResizeAxis, with the step between the input's elements.
typedef struct {
  int input;
  int output;
  int step;
  int is_untouched;
  float shift;
  float multiplier;
  float divisor;
  float offset;
  float stretch;
} ResizedAxis;

// In the order of ops::Resize::Rounding.
enum { HALF_DOWN, HALF_UP, DOWN, UP };
typedef struct {
  int count;
  int rank;
  int radius;  // Of the filter: 0 for nearest, 1 for linear and 2 for cubic.
  int rounding;
  int crops;
  int excludes_outside;
  float cubic_a;
  float extrapolation_value;
  ResizedAxis axes[MAX_AXES];  // Innermost first.
} Resizing;

// Where each element of a quantized tensor finds its scale and zero point.
typedef struct {
  Walk walk;
  int block;
  int block_step;
  int x_type;
  int scale_type;
  int y_type;
} Scaling;

// An element type of any kind. A low-bit element has a byte to itself.
enum { PLAIN, SMALL_UNSIGNED, SMALL_SIGNED, WITH_INFINITY, NAN_AT_TOP, NAN_FOR_MINUS_ZERO, ONLY_FINITE, ONLY_EXPONENT };
enum { ROUND_UP, ROUND_DOWN, ROUND_NEAREST };
typedef struct {
  int kind;
  int type;  // If it is plain.
  int bits;
  int mantissa_bits;
  int bias;
  int highest_pattern;
  int saturates;
  int rounding;  // To an exponent.
} Format;

enum { UPDATE_GATE, RESET_GATE, NEW_GATE, GRU_GATES };

// From the gates' inputs to the next states. `blocks` says which block of H values holds each gate.
enum { FORGET_GATE, INPUT_GATE, CANDIDATE_GATE, OUTPUT_GATE, GATES };
typedef struct {
  int hidden;
  int blocks[GATES];
  Activation gate;
  Activation candidate;
  Activation output;
  float clip;  // Infinite if there is none.
  int input_forget;
} Cell;

// In rows of inputs or of hidden units.
typedef struct {
  int time;
  int direction;
  int item;
} RowSteps;

typedef struct {
  int steps;
  int batch;
  int input;
  int directions;
  int reverse;  // Of direction 0. Direction 1 always is.
  RowSteps x;
  RowSteps y;
  RowSteps state;
  int w_row_step;
  int r_row_step;
  int r_first;
  int biases;  // How many to add for each gate.
  int lanes;
} Sequence;

#ifdef __cplusplus
}  // namespace assay::opencl
#endif
