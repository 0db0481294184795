#include "conformance/generate/patterns/idiom_reader.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/ops/catalog.h"

namespace assay {
namespace {

using IdiomNames = std::map<std::string, IdiomValue>;

// Replaces each {a | b | c} by one of its parts.
Strings with_choices_made(Strings tokens, Draw& draw) {
  for (auto close = std::ranges::find(tokens, "}"); close != tokens.end(); close = std::ranges::find(tokens, "}")) {
    const auto open = std::find(std::make_reverse_iterator(close), tokens.rend(), "{");
    if (open == tokens.rend()) throw std::invalid_argument("a } has no {");
    std::vector<Strings> parts(1);
    for (auto token = open.base(); token != close; ++token) {
      *token == "|" ? void(parts.emplace_back()) : parts.back().push_back(*token);
    }
    const Strings chosen = draw.one_of(parts);
    tokens.insert(tokens.erase(open.base() - 1, close + 1), chosen.begin(), chosen.end());
  }
  return tokens;
}

// What all lines of one idiom share.
class IdiomScope {
 public:
  IdiomScope(const IdiomSite& where, const IdiomLibrary& macros) : site(where), library(macros) {
    // Equal extents hide nothing from the oracle, and let a matcher take one axis for another.
    if (site.draw.percent(25)) common_extent_ = site.draw.between(2, 4);
  }

  // Where the idiom continues a graph, its first extents are those of the graph's tensor.
  void offer(const Shape& extents) { offered_.assign(extents.rbegin(), extents.rend()); }

  IdiomNumber draw_extent() {
    if (offered_.empty())
      return {static_cast<double>(common_extent_ > 0 ? common_extent_ : site.draw.one_of({1, 2, 2, 3, 3, 4, 4, 5, 8})),
              true};
    const int64_t extent = offered_.back();
    offered_.pop_back();
    return {static_cast<double>(extent), true};
  }

  IdiomSite site;
  const IdiomLibrary& library;
  IdiomNames names;

 private:
  int64_t common_extent_ = 0;
  Ints offered_;
};

// Reads one line, or the body of a macro, and builds as it goes.
class IdiomReader {
 public:
  IdiomReader(IdiomScope& scope, const std::string& line, IdiomNames parameters = {})
      : scope_(scope),
        tokens_(with_choices_made(split_into_tokens(line), scope.site.draw)),
        parameters_(std::move(parameters)) {}

  // [NAME, ... =] EXPRESSION
  IdiomValue statement() {
    Strings targets;
    if (peek(1) == "=" || peek(1) == ",") {
      do {
        targets.push_back(take());
      } while (accept(","));
      require("=");
    }
    IdiomValue value = whole_expression();
    const auto* tensors = std::get_if<IdiomTensors>(&value);
    if (targets.size() > 1 && (tensors == nullptr || tensors->size() < targets.size()))
      throw std::invalid_argument("it has fewer results than names");
    for (size_t i = 0; i < targets.size(); ++i)
      scope_.names[targets[i]] = tensors != nullptr ? IdiomTensors{tensors->at(i)} : value;
    if (tensors == nullptr) return value;
    return IdiomTensors(tensors->begin(), tensors->begin() + std::max<int64_t>(1, std::ssize(targets)));
  }

  IdiomValue whole_expression() {
    IdiomValue value = arithmetic("+-");
    if (next_ < tokens_.size()) throw std::invalid_argument(text("unexpected '{}'", peek()));
    return value;
  }

 private:
  std::string peek(size_t ahead = 0) const { return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : ""; }

  std::string take() {
    if (next_ == tokens_.size()) throw std::invalid_argument("it ends too early");
    return tokens_[next_++];
  }

  bool accept(std::string_view token) {
    const bool is_next = peek() == token;
    if (is_next) ++next_;
    return is_next;
  }

  void require(std::string_view token) {
    if (accept(token)) return;
    throw std::invalid_argument(peek().empty() ? "it ends too early"
                                               : text("expected '{}' before '{}'", token, peek()));
  }

  static IdiomNumber number_of(const IdiomValue& value) {
    if (const auto* number = std::get_if<IdiomNumber>(&value)) return *number;
    throw std::invalid_argument("expected a number");
  }

  // `signs` are "+-" or "*/".
  IdiomValue arithmetic(std::string_view signs) {
    const auto operand = [&] { return signs[0] == '+' ? arithmetic("*/") : primary(); };
    IdiomValue value = operand();
    while (peek().size() == 1 && signs.find(peek()[0]) != std::string::npos) {
      const char sign = take()[0];
      const IdiomNumber a = number_of(value);
      const IdiomNumber b = number_of(operand());
      const double result = sign == '+'   ? a.value + b.value
                            : sign == '-' ? a.value - b.value
                            : sign == '*' ? a.value * b.value
                                          : a.value / b.value;
      value = IdiomNumber{result, a.is_whole && b.is_whole && std::trunc(result) == result};
    }
    return value;
  }

  IdiomValue primary() {
    const std::string token = take();
    if (token == "-") {
      const IdiomNumber number = number_of(primary());
      return IdiomNumber{-number.value, number.is_whole};
    }
    if (token == "(") {
      IdiomValue inner = arithmetic("+-");
      require(")");
      return inner;
    }
    if (token == "[") return list();
    if (std::isdigit(static_cast<unsigned char>(token[0])) != 0) {
      return IdiomNumber{std::stod(token), token.find_first_of(".e") == std::string::npos};
    }
    return accept("(") ? call(token) : value_of(token);
  }

  // A list inside a list is spliced in.
  IdiomList list() {
    IdiomList entries;
    while (!accept("]")) {
      const IdiomValue entry = arithmetic("+-");
      const auto* inner = std::get_if<IdiomList>(&entry);
      const IdiomList added = inner != nullptr ? *inner : IdiomList{number_of(entry)};
      entries.insert(entries.end(), added.begin(), added.end());
      if (peek() != "]") require(",");
    }
    return entries;
  }

  // A capital letter that has no value yet is an extent, and is drawn.
  IdiomValue value_of(const std::string& name) {
    if (parameters_.contains(name)) return parameters_.at(name);
    const bool is_extent = name.size() == 1 && std::isupper(static_cast<unsigned char>(name[0])) != 0;
    if (is_extent && !scope_.names.contains(name)) scope_.names[name] = scope_.draw_extent();
    return scope_.names.contains(name) ? scope_.names.at(name) : name;
  }

  IdiomValue call(std::string name) {
    IdiomArguments arguments;
    while (!accept(")")) {
      if (peek(1) == "=") {
        const std::string attribute = take();
        require("=");
        arguments.attributes[attribute] = arithmetic("+-");
      } else {
        arguments.operands.push_back(arithmetic("+-"));
      }
      if (peek() != ")") require(",");
    }
    // A name that holds a word is called as that word, so that two lines can share a choice of operator.
    if (const IdiomValue held = value_of(name); std::holds_alternative<std::string>(held))
      name = std::get<std::string>(held);
    const auto macro = scope_.library.macros.find(name);
    if (macro == scope_.library.macros.end()) return call_in_idiom(scope_.site, name, arguments);

    const Strings& names = macro->second.parameters;
    if (names.size() != arguments.operands.size())
      throw std::invalid_argument(text("{} takes {} arguments", name, names.size()));
    IdiomNames parameters;
    for (size_t i = 0; i < names.size(); ++i) parameters[names[i]] = arguments.operands[i];
    return IdiomReader(scope_, macro->second.body.text, std::move(parameters)).whole_expression();
  }

  IdiomScope& scope_;
  Strings tokens_;
  size_t next_ = 0;
  IdiomNames parameters_;
};

}  // namespace

IdiomTensors build_idiom(const Idiom& idiom, IdiomSite site, const IdiomLibrary& library) {
  IdiomScope scope(site, library);
  const Graph& graph = site.draft.graph;
  if (site.data) scope.offer(graph.type(site.data).shape);
  IdiomTensors results;
  for (const IdiomLine& line : idiom.lines) {
    try {
      const IdiomValue value = IdiomReader(scope, line.text).statement();
      if (const auto* tensors = std::get_if<IdiomTensors>(&value))
        results.insert(results.end(), tensors->begin(), tensors->end());
    } catch (const std::invalid_argument& error) {
      throw BadInput(text("{}: {}", line.place, error.what()));
    }
  }
  IdiomTensors unread;
  for (const OutputSlot slot : results) {
    const bool is_computed = !graph.layer(slot.layer).sources().empty();
    if (is_computed && graph.consumers(slot).empty() && std::ranges::count(unread, slot) == 0) unread.push_back(slot);
  }
  return unread;
}

}  // namespace assay
