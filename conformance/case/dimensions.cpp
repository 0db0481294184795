#include "conformance/case/dimensions.h"

#include <algorithm>
#include <sstream>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay {
namespace {

bool is_named_like_batch(const Dimension& dimension) {
  const std::string symbol = lower_case(dimension.symbol);
  return symbol == "n" || symbol == "b" || symbol.find("batch") != std::string::npos;
}

// Exporters make up names such as unk__1, so a leading axis counts as the batch unless it is a matrix's named one.
bool is_batch(const std::vector<Dimension>& dimensions, size_t axis) {
  if (std::ranges::any_of(dimensions, is_named_like_batch)) return is_named_like_batch(dimensions[axis]);
  const std::string& symbol = dimensions[axis].symbol;
  return axis == 0 && (symbol.empty() || symbol.starts_with("unk") || dimensions.size() > 2);
}

}  // namespace

int64_t ExtentBounds::nearest(int64_t wish) const {
  return low + step * std::clamp<int64_t>((wish - low + step - 1) / step, 0, (high - low) / step);
}

DimensionChoice DimensionChoice::parse(const std::string& typed, int64_t least) {
  const size_t equals = typed.rfind('=');
  std::istringstream words(typed.substr(equals + 1));
  Ints numbers;
  do {
    words >> numbers.emplace_back();
  } while (words.good() && words.get() == ':');
  const ExtentBounds bounds{numbers[0], numbers[numbers.size() > 1 ? 1 : 0], numbers.size() > 2 ? numbers[2] : 1};
  if (equals == std::string::npos || words.fail() || !words.eof() || numbers.size() > 3 || bounds.low < least ||
      bounds.high < bounds.low || bounds.high > INT32_MAX || bounds.step < 1 || bounds.step > INT32_MAX) {
    throw BadInput(text("--dim {}: expected SYMBOL=N or SYMBOL=LOW:HIGH[:STEP], from {} up", typed, least));
  }
  return {typed.substr(0, equals), bounds};
}

std::string dimension_name(const Model::Value& input, size_t axis) {
  const std::string& symbol = input.type.dimensions.value()[axis].symbol;
  return symbol.empty() ? text("{}[{}]", input.name, axis) : symbol;
}

std::vector<OpenDimension> list_open_dimensions(const Model& model) {
  std::vector<OpenDimension> open;
  for (const Model::Value& input : model.inputs) {
    const std::vector<Dimension> dimensions = input.type.dimensions.value_or(std::vector<Dimension>());
    for (size_t axis = 0; axis < dimensions.size(); ++axis) {
      const std::string name = dimension_name(input, axis);
      if (dimensions[axis].extent || std::ranges::count(open, name, &OpenDimension::name) > 0) continue;
      open.push_back({name, is_batch(dimensions, axis)});
    }
  }
  for (const OpenDimension& fresh : std::vector(open)) {
    const std::string past = "past_" + fresh.name;
    if (std::ranges::count(open, past, &OpenDimension::name) == 0) continue;
    for (OpenDimension& total : open) {
      const bool adds_to_past = total.name.starts_with(past) && total.name.find('+') != std::string::npos;
      if (adds_to_past || total.name == "total_" + fresh.name) total.sum_of = {past, fresh.name};
    }
  }
  return open;
}

std::string describe_extents(const Model& model, std::span<const Tensor> inputs) {
  Strings parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<std::vector<Dimension>>& dimensions = model.inputs[i].type.dimensions;
    for (size_t axis = 0; dimensions && axis < dimensions->size(); ++axis) {
      const std::string part = text("{}={}", dimension_name(model.inputs[i], axis), inputs[i].shape().at(axis));
      if (!(*dimensions)[axis].extent && std::ranges::count(parts, part) == 0) parts.push_back(part);
    }
  }
  return join(parts);
}

}  // namespace assay
