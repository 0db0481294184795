#pragma once

#include "conformance/generate/draw.h"

namespace assay {

enum class SizeClass {
  tiny,    // Every extent below 8.
  vector,  // Some lie around the widths of vectors and tiles, up to 65.
  large,   // One lies around a power of two from 128 to 4096.
  huge,    // One lies around 65536.
  empty,   // One is 0.
};
SizeClass draw_size_class(Draw& draw);

// Extents of that class whose product is at most `most`, or else the one extent that makes the class.
Ints draw_extents(Draw& draw, SizeClass size, size_t count, int64_t most);

}  // namespace assay
