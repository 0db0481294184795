#include "conformance/case/drawn_inputs.h"

#include <algorithm>
#include <sstream>

#include "conformance/case/values.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

constexpr int64_t open_extent = 16;

struct Range {
  double low = 0;
  double high = 0;
};

class InputMaker {
 public:
  InputMaker(const Model& model, const InputChoices& choices) : model_(model), given_(model.inputs.size()) {
    for (const std::string& choice : choices.dimensions) fix_dimension(choice);
    for (const std::string& choice : choices.ranges) set_range(choice);
    Strings unnamed;
    for (const std::string& choice : choices.files) {
      const size_t equals = choice.rfind('=');
      if (equals == std::string::npos || std::filesystem::exists(choice)) {
        unnamed.push_back(choice);
      } else {
        load(index_of(choice.substr(0, equals)), choice.substr(equals + 1));
      }
    }
    for (const std::string& file : unnamed)
      load(std::ranges::find(given_, std::optional<Tensor>()) - given_.begin(), file);
  }

  Tensors make(Random& random) const {
    Tensors inputs;
    for (size_t i = 0; i < given_.size(); ++i)
      inputs.push_back(given_[i] ? *given_[i] : draw(model_.inputs[i], random));
    return inputs;
  }

 private:
  size_t index_of(const std::string& name) const {
    Strings names;
    for (const Model::Value& input : model_.inputs) names.push_back(input.name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw BadInput(text("there is no input '{}'; the inputs are {}", name, join(names)));
    return found - names.begin();
  }

  void fix_dimension(const std::string& choice) {
    const size_t equals = choice.rfind('=');
    std::istringstream number(choice.substr(equals + 1));
    int64_t extent = 0;
    if (equals == std::string::npos || !(number >> extent) || !number.eof() || extent < 0) {
      throw BadInput(text("--dim {}: expected SYMBOL=EXTENT, such as batch=2", choice));
    }
    Strings symbols;
    for (const Model::Value& input : model_.inputs) {
      for (const Dimension& dimension : input.type.dimensions.value_or(std::vector<Dimension>())) {
        if (!dimension.symbol.empty() && std::ranges::count(symbols, dimension.symbol) == 0)
          symbols.push_back(dimension.symbol);
      }
    }
    const std::string symbol = choice.substr(0, equals);
    if (std::ranges::count(symbols, symbol) == 0) {
      throw BadInput(
          text("no input has a dimension '{}'; the symbols are: {}", symbol, symbols.empty() ? "none" : join(symbols)));
    }
    extents_[symbol] = extent;
  }

  void set_range(const std::string& choice) {
    const size_t equals = choice.rfind('=');
    std::istringstream bounds(choice.substr(equals + 1));
    Range range;
    if (equals == std::string::npos || !(bounds >> range.low) || bounds.get() != ':' || !(bounds >> range.high) ||
        !bounds.eof() || range.low > range.high) {
      throw BadInput(text("--range {}: expected NAME=LOW:HIGH, such as input_ids=0:999", choice));
    }
    ranges_[model_.inputs[index_of(choice.substr(0, equals))].name] = range;
  }

  void load(size_t index, const std::filesystem::path& file) {
    if (index >= given_.size()) throw BadInput(text("{}: the model has only {} inputs", file.string(), given_.size()));
    const Model::Value& input = model_.inputs[index];
    const bool is_npy = equal_ignoring_case(file.extension().string(), ".npy");
    const Tensor tensor = is_npy ? load_npy(file) : load_tensor(file, input.type.dtype);
    if (!input.type.admits(tensor.type())) {
      throw BadInput(
          text("{} holds {}, but the input '{}' is {}", file.string(), tensor.type(), input.name, input.type));
    }
    for (size_t axis = 0; input.type.dimensions && axis < tensor.shape().size(); ++axis) {
      const std::string& symbol = (*input.type.dimensions)[axis].symbol;
      if (!symbol.empty()) extents_.emplace(symbol, tensor.shape()[axis]);
    }
    given_[index] = tensor;
  }

  int64_t extent_of(const Dimension& dimension, size_t axis) const {
    if (dimension.extent) return *dimension.extent;
    if (const auto fixed = extents_.find(dimension.symbol); fixed != extents_.end()) return fixed->second;
    const std::string symbol = lower_case(dimension.symbol);
    const bool is_batch =
        symbol.empty() ? axis == 0 : symbol == "n" || symbol == "b" || symbol.find("batch") != std::string::npos;
    return is_batch ? 1 : open_extent;
  }

  // The rows of the smallest embedding table that the input indexes.
  std::optional<int64_t> table_size(const std::string& name) const {
    std::optional<int64_t> rows;
    for (const Model::Node& node : model_.nodes) {
      if (node.op_type != "Gather" || node.inputs.size() != 2 || node.inputs[1] != name) continue;
      const auto table = std::ranges::find(model_.initializers, node.inputs[0], &Model::Initializer::name);
      if (table == model_.initializers.end() || table->value.size() == 0 || table->value.shape().empty()) continue;
      const Shape& shape = table->value.shape();
      const auto axis = node.attributes.find("axis");
      const bool by_rows = axis == node.attributes.end() || axis->second == AttributeValue(int64_t{0});
      rows = std::min(rows.value_or(INT64_MAX), by_rows ? shape[0] : std::ranges::min(shape));
    }
    return rows;
  }

  Values values_for(const std::string& name, DType dtype) const {
    if (const auto found = ranges_.find(name); found != ranges_.end()) {
      const auto [low, high] = found->second;
      return is_float(dtype) ? Values::uniform(low, high) : Values::whole(std::llround(low), std::llround(high));
    }
    return is_float(dtype) ? Values::normal() : Values::whole(0, table_size(name).value_or(2) - 1);
  }

  Tensor draw(const Model::Value& input, Random& random) const {
    if (!input.type.dtype || !input.type.dimensions) {
      throw BadInput(text("the input '{}' is declared as {}, so give it with --input", input.name, input.type));
    }
    TensorType type{*input.type.dtype, {}};
    for (const Dimension& dimension : *input.type.dimensions) type.shape.push_back(extent_of(dimension, type.rank()));
    if (!is_addressable(type.shape)) throw BadInput(text("the input '{}' is too large: {}", input.name, type));
    return values_for(input.name, type.dtype).draw(type, random);
  }

  const Model& model_;
  std::vector<std::optional<Tensor>> given_;
  std::map<std::string, int64_t> extents_;
  std::map<std::string, Range> ranges_;
};

}  // namespace

Tensors make_inputs(const Model& model, const InputChoices& choices, Random& random) {
  return InputMaker(model, choices).make(random);
}

}  // namespace assay
