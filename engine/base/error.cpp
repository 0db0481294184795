#include "engine/base/error.h"

#include <array>

namespace assay {

std::string_view name_of(Why why) {
  constexpr std::array names{"op", "dtype", "attribute", "shape", "layout", "device", "other"};
  return names.at(static_cast<size_t>(why));
}

std::string_view name_of(MemoryFault::Kind kind) {
  constexpr std::array names{"overrun", "input-changed", "race", "uninitialised"};
  return names.at(static_cast<size_t>(kind));
}

}  // namespace assay
