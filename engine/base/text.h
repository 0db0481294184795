#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

using Ints = std::vector<int64_t>;

// What text() prints for a value. Types overload it beside their definition.
template <class T>
const T& printable(const T& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one call of text().
}
std::string printable(const Ints& values);

template <class... Args>
using Format = fmt::format_string<decltype(printable(std::declval<const Args&>()))...>;

// fmt::format that also knows shapes, element types and tensor types.
template <class... Args>
std::string text(Format<Args...> format, const Args&... args) {
  return fmt::format(format, printable(args)...);
}

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");
std::string lower_case(std::string_view word);
bool equal_ignoring_case(std::string_view a, std::string_view b);

}  // namespace assay
