#include "engine/base/text.h"

#include <fmt/format.h>

#include <cctype>

namespace assay {

std::string printable(const Ints& values) { return fmt::format("[{}]", fmt::join(values, ",")); }

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) { return lower_case(a) == lower_case(b); }

}  // namespace assay
