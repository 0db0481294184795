#include "engine/ops/linear_algebra.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "conformance/generate/ops/families.h"
#include "conformance/generate/products.h"

namespace assay {
namespace {

// The input terms, with "." for the ellipsis, and the output's if it is explicit.
struct EinsumTerms {
  Strings inputs;
  std::optional<std::string> output;
};

// Those of real models, and the classic ones. Runtimes match several of them to a single kernel.
EinsumTerms common_terms(Draw& draw) {
  static const std::vector<EinsumTerms> all{{{"ij", "jk"}, "ik"},
                                            {{"ij", "kj"}, "ik"},
                                            {{"ij", "jk"}},
                                            {{"bij", "bjk"}, "bik"},
                                            {{"bhqd", "bhkd"}, "bhqk"},
                                            {{"bqhd", "bkhd"}, "bhqk"},
                                            {{"bhqk", "bkhd"}, "bqhd"},
                                            {{"bsd", "dhk"}, "bshk"},
                                            {{".ij", ".jk"}, ".ik"},
                                            {{".i", "ij"}, ".j"},
                                            {{"i.", "i."}},
                                            {{"i", "j"}, "ij"},
                                            {{"i", "i"}},
                                            {{"ij", "ij"}, "ij"},
                                            {{"ij"}, "ji"},
                                            {{"ba"}},
                                            {{"aB"}},
                                            {{"ij"}, "i"},
                                            {{"ij"}, ""},
                                            {{"ii"}},
                                            {{".ii"}, ".i"},
                                            {{"ij", "jk", "kl"}, "il"},
                                            {{"bi", "oij", "bj"}, "bo"},
                                            {{"", "ij"}, "ij"}};
  return draw.one_of(all);
}

// Most terms name each label once, and most results keep nearly all the labels, in any order.
EinsumTerms random_terms(Draw& draw) {
  constexpr std::string_view labels = "ijkl";
  EinsumTerms terms{Strings(1 + draw.weighted({40, 45, 15}))};
  std::string used;
  for (std::string& term : terms.inputs) {
    for (const int64_t at : draw.axes(labels.size(), 1 + draw.weighted({15, 30, 35, 20}))) term += labels[at];
    if (term.size() > 1 && draw.percent(12)) term.back() = term.front();
    for (const char label : term) {
      if (used.find(label) == std::string::npos) used += label;
    }
  }
  if (draw.percent(15)) return terms;
  const size_t summed = std::min(used.size(), draw.weighted({20, 50, 20, 10}));
  terms.output = "";
  for (const int64_t at : draw.axes(used.size(), used.size() - summed)) *terms.output += used[at];
  return terms;
}

std::string spell_equation(const EinsumTerms& terms, bool has_blanks) {
  std::string plain;
  for (size_t i = 0; i < terms.inputs.size(); ++i) plain += (i == 0 ? "" : has_blanks ? ", " : ",") + terms.inputs[i];
  if (terms.output) plain += (has_blanks ? " -> " : "->") + *terms.output;
  std::string equation;
  for (const char letter : plain) equation.append(letter == '.' ? 3 : 1, letter);
  return equation;
}

std::map<char, Shape> draw_label_extents(LayerBuilder& s, const EinsumTerms& terms) {
  std::map<char, Shape> extents;
  int64_t most = 16'384;
  for (const std::string& term : terms.inputs) {
    for (const char letter : term) {
      if (!extents.contains(letter)) extents[letter] = Shape(letter == '.' ? s.draw.index(3) : 1);
      if (std::ranges::count(term, letter) > 1) most = 0;
    }
  }
  size_t count = 0;
  for (const auto& [letter, shape] : extents) count += shape.size();
  // A repeated label would square a long axis.
  Ints drawn = most > 0 ? s.extents(count, most) : draw_extents(s.draw, std::min(s.size, SizeClass::vector), count, 48);
  for (auto& [letter, shape] : extents) {
    for (int64_t& extent : shape) {
      extent = drawn.back();
      drawn.pop_back();
    }
  }
  return extents;
}

void einsum(LayerBuilder& s) {
  const EinsumTerms terms = s.draw.percent(40) ? common_terms(s.draw) : random_terms(s.draw);
  const std::map<char, Shape> extents = draw_label_extents(s, terms);
  const ops::Einsum op{spell_equation(terms, s.draw.percent(5))};
  std::vector<std::optional<Operand>> operands;
  for (const std::string& term : terms.inputs) {
    Shape shape;
    for (const char letter : term) {
      for (const int64_t extent : extents.at(letter)) shape.push_back(letter == '.' && s.draw.percent(20) ? 1 : extent);
    }
    operands.emplace_back(Operand{{s.dtype, shape}});
  }
  const ops::Einsum::Labels labels = op.resolve(Operands(operands));
  const int64_t depth = element_count(labels.shape_of(labels.summed));
  const ProductValues values(s);
  // A third factor, or one of an integer type, leaves the size of the sum as it is.
  const auto values_of_input = [&](size_t i) {
    if (!is_float(s.dtype))
      return i == 0 ? Values::small_terms(depth, std::min<int64_t>(highest_integer(s.dtype), 1 << 20) / 4)
                    : Values::signs();
    return i == 0 ? values.data(depth) : i == 1 ? values.weights(depth) : Values::signs();
  };
  LayerBuilder::Slots inputs{s.draft.feed(s.draft.sample(operands[0]->type, values_of_input(0)))};
  for (size_t i = 1; i < operands.size(); ++i) inputs.push_back(s.operand(operands[i]->type.shape, values_of_input(i)));
  s.emit(op, inputs);
}

void det(LayerBuilder& s) {
  // Libraries have formulas of their own up to 4, and work in blocks past 16.
  const int64_t n = s.size == SizeClass::tiny ? s.draw.between(1, 5) : s.draw.one_of({2, 3, 4, 8, 9, 17, 19});
  Shape shape = draw_extents(s.draw, std::min(s.size, SizeClass::vector), s.draw.index(3), 2048 / (n * n));
  if (s.size == SizeClass::empty) shape.insert(shape.begin(), 0);
  shape.insert(shape.end(), {n, n});
  // This deviation keeps the determinant near 1. Small whole numbers give zero pivots and singular matrices.
  const bool is_whole = n <= 4 && s.draw.percent(30);
  const Values values =
      is_whole ? Values::whole(-3, 3) : Values::normal(std::sqrt(std::numbers::e / static_cast<double>(n)));
  s.emit(ops::Det{}, {s.draft.feed(s.draft.sample({s.dtype, shape}, values))});
}

}  // namespace

Generators linear_algebra_generators() {
  return {{.op = "Einsum", .add_layer = einsum, .default_cases = 160, .fills_graphs = false},
          {.op = "Det", .add_layer = det, .default_cases = 40, .fills_graphs = false}};
}

}  // namespace assay
