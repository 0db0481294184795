#include "engine/session/options.h"

#include <algorithm>
#include <charconv>

#include "engine/base/error.h"

namespace assay {
namespace {

struct Switch {
  std::string_view key;
  bool SessionOptions::* field;
};

constexpr std::array<Switch, 7> switches{{
    {"fold_constants", &SessionOptions::fold_constants},
    {"remove_dead_layers", &SessionOptions::remove_dead_layers},
    {"fuse", &SessionOptions::fuse},
    {"infer_layouts", &SessionOptions::infer_layouts},
    {"import_memory", &SessionOptions::import_memory},
    {"reuse_memory", &SessionOptions::reuse_memory},
    {"guard", &SessionOptions::guard},
}};

size_t choose(std::string_view key, std::string_view value, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), lower_case(value));
  if (found == choices.end()) throw BadInput(text("{}={}: expected one of {}", key, value, join(choices)));
  return found - choices.begin();
}

uint64_t parse_seed(std::string_view key, std::string_view value) {
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), seed);
  if (error != std::errc{} || end != value.end()) throw BadInput(text("{}={}: expected a whole number", key, value));
  return seed;
}

}  // namespace

bool SessionOptions::set(std::string_view key, std::string_view value) {
  const std::string name = lower_case(key);
  const auto* const found =
      std::find_if(switches.begin(), switches.end(), [&](const Switch& entry) { return entry.key == name; });
  if (found != switches.end()) {
    this->*found->field = choose(key, value, {"on", "off"}) == 0;
  } else if (name == "layout") {
    layout = static_cast<Layout>(choose(key, value, {"nchw", "nhwc"}));
  } else if (name == "lstm") {
    lstm = static_cast<Lstm>(choose(key, value, {"automatic", "fused", "lowered"}));
  } else if (name == "placement_seed") {
    placement_seed = parse_seed(key, value);
  } else {
    return false;
  }
  return true;
}

std::vector<std::string> SessionOptions::keys() {
  std::vector<std::string> names{"layout", "lstm", "placement_seed"};
  for (const Switch& entry : switches) names.emplace_back(entry.key);
  return names;
}

}  // namespace assay
