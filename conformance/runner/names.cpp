#include "conformance/runner/names.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/suggestion.h"

namespace assay {

size_t find_name(std::string_view kind, std::string_view typed, const Strings& names, std::string_view lister) {
  constexpr size_t most_listed = 16;
  const auto found =
      std::ranges::find_if(names, [&](const std::string& name) { return equal_ignoring_case(name, typed); });
  if (found != names.end()) return found - names.begin();
  const std::string choices =
      names.size() <= most_listed ? "the choices are " + join(names) : text("`{}` shows them all", lister);
  throw BadInput(text("unknown {} '{}'; {}", kind, typed, suggestion(typed, names, choices)));
}

}  // namespace assay
