#pragma once

#include <span>
#include <string_view>

#include "engine/op/attribute.h"

namespace assay::custom {

// An element of an XML file, which remembers what has been asked of it. Every error is BadInput and names the file,
// the line and the attribute.
class Element {
 public:
  // The unnamed parent of the file's top-level elements.
  static Element parse(std::string bytes, const std::string& file);

  int line() const { return line_; }
  // For MVCL, in which no attribute may be empty.
  void forbid_empty_values() const;

  bool has(std::string_view attribute) const;
  std::string required(std::string_view attribute);
  std::string optional(std::string_view attribute);
  size_t index(std::string_view attribute);
  std::optional<size_t> optional_index(std::string_view attribute);
  // The position of its value among the words. An empty word is not on offer.
  size_t choice(std::string_view attribute, std::span<const std::string_view> words, bool ignores_case);
  std::map<std::string, std::string> all_attributes();

  std::vector<Element*> children(std::string_view name);
  Element* optional_child(std::string_view name);
  Element& child(std::string_view name);

  [[noreturn]] void reject(std::string_view attribute, std::string_view cause) const;
  [[noreturn]] void reject(std::string_view cause) const;
  // A warning for each attribute and element in it that nothing has asked for.
  void note_unread(Strings& warnings) const;

 private:
  class Reader;
  struct Attribute {
    std::string value;
    int line = 0;
    bool is_read = false;
  };

  std::string file_;
  std::string name_;
  int line_ = 1;
  bool is_read_ = false;
  std::map<std::string, Attribute, std::less<>> attributes_;
  std::vector<Element> children_;
};

}  // namespace assay::custom
