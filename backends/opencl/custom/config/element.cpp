#include "backends/opencl/custom/config/element.h"

#include <algorithm>
#include <pugixml.hpp>

#include "backends/opencl/custom/config/sizes.h"

namespace assay::custom {
namespace {

constexpr int deepest_element = 16;
constexpr int64_t highest_index = 65535;

}  // namespace

// Parses in place, so that the address of a name tells its line.
class Element::Reader {
 public:
  Reader(std::string bytes, const std::string& file) : bytes_(std::move(bytes)), file_(file) {
    for (size_t at = 0; (at = bytes_.find('\n', at)) != std::string::npos; ++at) line_ends_.push_back(at);
  }

  Element run() {
    if (bytes_.find('\0') != std::string::npos) throw BadInput(text("{}: it is not UTF-8 text; is it UTF-16?", file_));
    pugi::xml_document document;
    bytes_ += '\n';  // pugixml overwrites the last character.
    const pugi::xml_parse_result result = document.load_buffer_inplace(
        bytes_.data(), bytes_.size(), pugi::parse_default | pugi::parse_fragment, pugi::encoding_utf8);
    if (!result) throw BadInput(text("{}:{}: broken XML: {}", file_, line_at(result.offset), result.description()));
    return read(document, 0);
  }

 private:
  int line_at(size_t offset) const {
    return 1 + static_cast<int>(std::lower_bound(line_ends_.begin(), line_ends_.end(), offset) - line_ends_.begin());
  }

  Element read(pugi::xml_node node, int depth) const {
    Element element;
    element.file_ = file_;
    element.name_ = node.name();
    if (depth > 0) element.line_ = line_at(node.name() - bytes_.data());
    if (depth > deepest_element) element.reject(text("elements nest deeper than {}", deepest_element));
    for (const pugi::xml_attribute attribute : node.attributes()) {
      const Attribute found{attribute.value(), line_at(attribute.name() - bytes_.data())};
      if (!element.attributes_.emplace(attribute.name(), found).second)
        element.reject(attribute.name(), "it is given twice");
    }
    for (const pugi::xml_node child : node.children()) {
      if (child.type() == pugi::node_element) element.children_.push_back(read(child, depth + 1));
    }
    return element;
  }

  std::string bytes_;
  const std::string& file_;
  std::vector<size_t> line_ends_;
};

Element Element::parse(std::string bytes, const std::string& file) { return Reader(std::move(bytes), file).run(); }

void Element::forbid_empty_values() const {
  for (const auto& [name, attribute] : attributes_) {
    if (attribute.value.empty()) reject(name, "it is empty");
  }
  for (const Element& inner : children_) inner.forbid_empty_values();
}

bool Element::has(std::string_view attribute) const { return attributes_.contains(attribute); }

std::string Element::optional(std::string_view attribute) {
  const auto found = attributes_.find(attribute);
  if (found == attributes_.end()) return {};
  found->second.is_read = true;
  return found->second.value;
}

std::string Element::required(std::string_view attribute) {
  std::string value = optional(attribute);
  if (value.empty()) reject(attribute, has(attribute) ? "it is empty" : "it is missing");
  return value;
}

size_t Element::index(std::string_view attribute) {
  const std::string word = required(attribute);
  const Number number = parse_number(word).value_or(0.0F);
  const int64_t* whole = std::get_if<int64_t>(&number);
  if (whole == nullptr || *whole < 0 || *whole > highest_index) {
    reject(attribute, text("\"{}\" is not a whole number from 0 to {}", word, highest_index));
  }
  return *whole;
}

std::optional<size_t> Element::optional_index(std::string_view attribute) {
  return has(attribute) ? std::optional(index(attribute)) : std::nullopt;
}

size_t Element::choice(std::string_view attribute, std::span<const std::string_view> words, bool ignores_case) {
  const std::string value = required(attribute);
  Strings offered;
  for (size_t i = 0; i < words.size(); ++i) {
    if (ignores_case ? equal_ignoring_case(words[i], value) : words[i] == value) return i;
    if (!words[i].empty()) offered.emplace_back(words[i]);
  }
  reject(attribute, text("\"{}\" is none of {}", value, join(offered)));
}

std::map<std::string, std::string> Element::all_attributes() {
  std::map<std::string, std::string> values;
  for (const auto& entry : attributes_) values[entry.first] = optional(entry.first);
  return values;
}

std::vector<Element*> Element::children(std::string_view name) {
  std::vector<Element*> found;
  for (Element& inner : children_) {
    if (inner.name_ != name) continue;
    inner.is_read_ = true;
    found.push_back(&inner);
  }
  return found;
}

Element* Element::optional_child(std::string_view name) {
  const std::vector<Element*> found = children(name);
  if (found.size() > 1) found[1]->reject(text("{} may have only one {}", name_, name));
  return found.empty() ? nullptr : found[0];
}

Element& Element::child(std::string_view name) {
  Element* found = optional_child(name);
  if (found == nullptr) reject(text("{} has no {}", name_, name));
  return *found;
}

void Element::reject(std::string_view attribute, std::string_view cause) const {
  const auto found = attributes_.find(attribute);
  throw BadInput(text("{}:{}: attribute {} of {}: {}", file_, found == attributes_.end() ? line_ : found->second.line,
                      attribute, name_, cause));
}

void Element::reject(std::string_view cause) const { throw BadInput(text("{}:{}: {}", file_, line_, cause)); }

void Element::note_unread(Strings& warnings) const {
  for (const auto& [name, attribute] : attributes_) {
    if (!attribute.is_read)
      warnings.push_back(text("{}:{}: attribute {} of {} is ignored", file_, attribute.line, name, name_));
  }
  for (const Element& inner : children_) {
    if (inner.is_read_) {
      inner.note_unread(warnings);
    } else {
      warnings.push_back(text("{}:{}: the element {} is ignored", file_, inner.line_, inner.name_));
    }
  }
}

}  // namespace assay::custom
