#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "engine/op/attribute.h"
#include "engine/op/role.h"

namespace assay {

// An operator names its typed fields once, in `void fields(Fields&)`; reading and writing attributes both go by that.
class Fields {
 public:
  enum class Use {
    optional,
    required,
    internal,  // Set by passes alone: shown in DOT, never read from or written to a file.
  };
  struct Name {
    Name(const char* name, Use how = Use::optional) : text(name), use(how) {}  // NOLINT(google-explicit-constructor)
    Name(const char* name, Role meaning, Use how = Use::optional) : text(name), use(how), role(meaning) {}
    Name with(std::span<const WordSpec> specs) const {
      Name described = *this;
      described.words = specs;
      return described;
    }

    std::string_view text;
    Use use;
    Role role = Role::none;
    std::span<const WordSpec> words;
  };
  static Name required(const char* name, Role role = Role::none) { return {name, role, Use::required}; }
  static Name internal(const char* name) { return {name, Use::internal}; }

  virtual ~Fields() = default;

  // For the alternatives of AttributeValue. An empty list stands for an absent attribute.
  template <class T>
  void operator()(Name name, T& field);
  template <class T>
  void operator()(Name name, std::optional<T>& field);
  void operator()(Name name, bool& field);
  void operator()(Name name, DType& field);

  // An enumeration, spelled as a string. `spellings` follows the order of its values.
  template <class Enum>
  void operator()(Name name, Enum& field, std::span<const std::string_view> spellings) {
    field = static_cast<Enum>(choice(name, static_cast<size_t>(field), spellings));
  }

 protected:
  // Sees the field's present value, if it has one, and may replace it.
  virtual void exchange(Name name, std::optional<AttributeValue>& value) = 0;

 private:
  size_t choice(Name name, size_t present, std::span<const std::string_view> spellings);
};

}  // namespace assay
