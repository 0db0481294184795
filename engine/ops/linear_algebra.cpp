#include "engine/ops/linear_algebra.h"

#include <map>

namespace assay::ops {
namespace {

constexpr Rule label_extents{"label_extents",
                             "Axes with one label have one extent, and those of the ellipsis broadcast"};
constexpr Rule square_matrix{"square", "The last two axes have one extent"};

// Stands for "..." within a term.
constexpr char ellipsis = '.';
// More products than this would take hours.
constexpr double most_einsum_products = 0x1p36;

struct Equation {
  Strings inputs{""};
  std::optional<std::string> output;
};

Equation parse_equation(const std::string& given) {
  std::string letters = given;
  std::erase(letters, ' ');
  Equation equation;
  for (std::string_view rest = letters; !rest.empty();) {
    std::string& term = equation.output ? *equation.output : equation.inputs.back();
    const char first = rest[0];
    size_t length = 1;
    if ((first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z')) {
      term += first;
    } else if (rest.starts_with("...") && term.find(ellipsis) == std::string::npos) {
      term += ellipsis;
      length = 3;
    } else if (rest.starts_with("->") && !equation.output) {
      equation.output = "";
      length = 2;
    } else {
      require(first == ',' && !equation.output, rules::attribute, "equation {:?} is malformed at {:?}", given, rest);
      equation.inputs.emplace_back();
    }
    rest.remove_prefix(length);
  }
  return equation;
}

// The ellipsis, then the letters that occur once, in ASCII's order.
std::string implicit_output(const Strings& terms) {
  std::map<char, int> counts;
  for (const std::string& term : terms) {
    for (const char letter : term) ++counts[letter];
  }
  std::string output;
  for (const auto& [letter, count] : counts) {
    if (count == 1 || letter == ellipsis) output += letter;
  }
  return output;
}

class Labeller {
 public:
  void add_input(const std::string& term, const Shape& shape) {
    const bool has_ellipsis = term.find(ellipsis) != std::string::npos;
    const size_t letters = term.size() - (has_ellipsis ? 1 : 0);
    require_rank("an input", shape, letters, has_ellipsis ? max_rank : letters);
    Ints& axes = labels_.inputs.emplace_back();
    for (const char letter : term) {
      const size_t count = letter == ellipsis ? shape.size() - letters : 1;
      const auto [entry, is_new] = known_.try_emplace(letter);
      require(is_new || entry->second.size() == count, rules::rank, "the ellipsis stands for {} axes and for {}",
              entry->second.size(), count);
      for (size_t i = 0; i < count; ++i) {
        const int64_t extent = shape[axes.size()];
        if (is_new) {
          entry->second.push_back(std::ssize(labels_.extents));
          labels_.extents.push_back(extent);
        }
        axes.push_back(entry->second[i]);
        meet(labels_.extents[axes.back()], extent, letter);
      }
    }
  }

  Einsum::Labels with_output(const std::string& term) && {
    for (const char letter : term) {
      const auto entry = known_.extract(letter);
      require(!entry.empty() || letter == ellipsis, rules::attribute,
              "the output's label {} is repeated, or no input has it", letter);
      if (!entry.empty()) labels_.output.insert(labels_.output.end(), entry.mapped().begin(), entry.mapped().end());
    }
    for (const auto& [letter, numbers] : known_) {
      require(letter != ellipsis || numbers.empty(),
              rules::attribute.open_because("ONNX does not say whether the axes of an ellipsis can be summed"),
              "the output lacks the ellipsis");
      labels_.summed.insert(labels_.summed.end(), numbers.begin(), numbers.end());
    }
    return std::move(labels_);
  }

 private:
  static void meet(int64_t& known, int64_t extent, char letter) {
    const bool broadcasts = known == 1 || extent == 1;
    require(known == extent || (broadcasts && letter == ellipsis),
            label_extents.open_if(broadcasts, "ONNX does not say whether a labelled axis broadcasts"),
            "{} stands for the extents {} and {}", letter == ellipsis ? "..." : std::string(1, letter), known, extent);
    if (known == 1) known = extent;
  }

  Einsum::Labels labels_;
  std::map<char, Ints> known_;
};

}  // namespace

Shape Einsum::Labels::shape_of(const Ints& labels) const {
  Shape shape;
  for (const int64_t label : labels) shape.push_back(extents[label]);
  return shape;
}

const Schema& Einsum::schema() const {
  static const Schema schema{.name = "Einsum",
                             .rule_prefix = "einsum",
                             .oldest_opset = 12,
                             .inputs = {Port{"Inputs", dtypes::numbers}.variadic()},
                             .outputs = {{"Output"}},
                             .rules = {rules::rank, label_extents, rules::size_overflow},
                             .history = {{28, history::NewTypes{{DType::bf16}}}}};
  return schema;
}

void Einsum::fields(Fields& f) { f(Fields::required("equation"), equation); }

Einsum::Labels Einsum::resolve(const Operands& inputs) const {
  const Equation terms = parse_equation(equation);
  require(terms.inputs.size() == inputs.size(), rules::input_count,
          "the equation has {} terms, and {} inputs are given", terms.inputs.size(), inputs.size());
  Labeller labeller;
  for (size_t i = 0; i < inputs.size(); ++i) labeller.add_input(terms.inputs[i], inputs.shape(i));
  return std::move(labeller).with_output(terms.output.value_or(implicit_output(terms.inputs)));
}

TensorTypes Einsum::infer(const Operands& inputs) const {
  const Labels labels = resolve(inputs);
  require(is_addressable(labels.extents), rules::size_overflow, "the labels' extents {} are too large", labels.extents);
  if (static_cast<double>(element_count(labels.extents)) > most_einsum_products) {
    throw Unsupported(Why::shape, text("an Einsum over the extents {} has too many products", labels.extents));
  }
  return {{inputs.dtype(0), labels.shape_of(labels.output)}};
}

Numerics Einsum::numerics(const Operands& inputs) const {
  if (inputs.size() < 2) return {};
  const Labels labels = resolve(inputs);
  return {.multiplies_matrices = true, .product_terms = element_count(labels.shape_of(labels.summed))};
}

const Schema& Det::schema() const {
  static const Schema schema{.name = "Det",
                             .rule_prefix = "det",
                             .oldest_opset = 11,
                             .inputs = {{"X", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, square_matrix},
                             .history = {bf16_from_22}};
  return schema;
}

TensorTypes Det::infer(const Operands& inputs) const {
  Shape shape = inputs.shape(0);
  require_rank("X", shape, 2);
  shape.back() = shape.end()[-2];
  require_shape("X", inputs, 0, shape, square_matrix);
  return {{inputs.dtype(0), Shape(shape.begin(), shape.end() - 2)}};
}

}  // namespace assay::ops
