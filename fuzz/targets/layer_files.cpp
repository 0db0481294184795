// Any bytes are a file of custom layers, a size expression, or get a refusal that names the place. An expression that
// is accepted comes to sizes that a device can take, whatever its names stand for, or to a SizeError.
#include <algorithm>
#include <array>

#include "backends/opencl/custom/config/layer_file.h"
#include "backends/opencl/custom/config/sizes.h"
#include "fuzz/target.h"

namespace assay::fuzz {
namespace {

using custom::Number;

constexpr std::string_view file_name = "layers.xml";

void check_values(const custom::Sizes& sizes) {
  constexpr std::array<Number, 6> values{int64_t{7}, int64_t{0}, int64_t{-1}, INT64_MIN, 0.5F, -3e38F};
  const Strings names = sizes.names();
  for (size_t turn = 0; turn < values.size(); ++turn) {
    const auto lookup = [&](const std::string& name) -> std::optional<Number> {
      ensure(std::ranges::count(names, name) > 0, "{} is looked up, but not listed", name);
      if (name.size() > 16) return std::nullopt;
      return values[turn * name.size() % values.size()];
    };
    try {
      const Ints found = sizes.evaluate(lookup);
      ensure(found.size() == sizes.count(), "{} expressions give the sizes {}", sizes.count(), found);
      for (const int64_t size : found) ensure(size >= 1 && size <= INT32_MAX, "a size is {}", size);
    } catch (const custom::SizeError&) {
      continue;
    }
  }
}

// What is read has been validated, so its expressions must parse.
void check_layer(const custom::Layer& layer) {
  for (const custom::Stage& stage : layer.stages) {
    Strings expressions{stage.work.global, stage.work.local};
    for (const custom::Binding& binding : stage.bindings) expressions.push_back(binding.size);
    std::erase(expressions, "");
    for (const std::string& expression : expressions) check_values(custom::Sizes(expression));
  }
  for (const auto& [port, format] : layer.formats()) {
    for (size_t rank = 0; rank <= 5; ++rank) {
      const std::optional<Permutation> order = order_of(format, rank);
      ensure(!order || (order->size() == rank && is_permutation(*order)), "{} is no order of {} axes", format, rank);
    }
  }
}

}  // namespace

void fuzz_layer_files(std::string_view bytes) {
  try {
    check_values(custom::Sizes(bytes));
  } catch (const custom::SizeError&) {  // NOLINT(bugprone-empty-catch): it may still be a file.
  }
  custom::LayerFile file;
  try {
    file = custom::parse_layer_file(std::string(bytes), file_name);
  } catch (const BadInput& error) {
    return ensure(std::string_view(error.what()).starts_with(file_name), "no file is named in: {}", error.what());
  }
  for (const custom::Layer& layer : file.layers) check_layer(layer);
}

}  // namespace assay::fuzz
