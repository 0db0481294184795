#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/op/attribute.h"
#include "engine/op/history.h"
#include "engine/op/role.h"
#include "engine/op/rule.h"

namespace assay {

inline constexpr std::string_view onnx_domain;
inline constexpr std::string_view assay_domain = "ai.assay";
// Layers that only the engine makes. No file holds them.
inline constexpr std::string_view internal_domain = "ai.assay.internal";
// A node of this domain is a custom layer whether or not a backend has a kernel for it.
inline constexpr std::string_view custom_domain = "ai.assay.custom";

// The operators' structs follow this opset, and models are exported at it.
inline constexpr int64_t canonical_opset = 21;

struct Port {
  std::string_view name;
  DTypeSet dtypes;  // If empty: the element type of input `like`.
  size_t like = 0;
  bool is_optional = false;
  bool is_variadic = false;  // One or more, all of one element type. Only the last port may be.
  bool is_static = false;    // Its values decide a shape, so they are bound at compile time.
  bool is_checked = false;   // Its values are validated on every run, by the operator's check_values().
  // It holds data, yet its values decide how large an output is, as in NonZero. They too are bound at compile time.
  bool is_counted = false;
  bool mixes_types = false;  // The inputs of this variadic port may differ in element type.
  Role role = Role::none;

  constexpr bool is_needed_to_infer() const { return is_static || is_counted; }

  constexpr Port optional() const { return with(&Port::is_optional); }
  constexpr Port variadic() const { return with(&Port::is_variadic); }
  constexpr Port decides_shape() const { return with(&Port::is_static); }
  constexpr Port counted() const { return with(&Port::is_counted); }
  constexpr Port of_mixed_types() const { return with(&Port::mixes_types); }
  constexpr Port checked() const { return with(&Port::is_checked); }
  constexpr Port holds(Role meaning) const {
    Port port = *this;
    port.role = meaning;
    return port;
  }

 private:
  constexpr Port with(bool Port::* flag) const {
    Port port = *this;
    port.*flag = true;
    return port;
  }
};

struct Schema {
  std::string_view name;
  std::string_view rule_prefix;
  // Operators of which a backend usually shares the code for settings and shapes, such as "pooling". Empty if none.
  std::string_view family;
  std::string_view domain = onnx_domain;
  int64_t oldest_opset = 1;  // Older forms are unsupported.
  std::vector<Port> inputs;
  std::vector<Port> outputs;  // Their element types come from inference.
  std::vector<Rule> rules;    // Beyond those that every operator has.
  History history;
  // It combines the elements of all its inputs one by one, with NumPy's broadcasting, as Add and Where do.
  bool broadcasts_inputs = false;
  // ONNX lets it have attributes that it does not define. Assay refuses those all the same, by an open rule.
  bool onnx_allows_any_attribute = false;

  Schema with_history(History changes) &&;

  // Indices past the end belong to a variadic last port.
  const Port& input(size_t index) const;
  const Port& output(size_t index) const;
  bool has_variadic_inputs() const { return !inputs.empty() && inputs.back().is_variadic; }
  bool has_variadic_outputs() const { return !outputs.empty() && outputs.back().is_variadic; }

  std::vector<Rule> all_rules() const;
  std::string rule_name(std::string_view id) const;
};

// Every member of a family whose struct starts with a `Function`, given one schema for each of its values.
template <class Op>
std::vector<Op> family_of(const std::vector<Schema>& schemas) {
  std::vector<Op> family(schemas.size());
  for (size_t i = 0; i < family.size(); ++i) {
    family[i].function = static_cast<typename Op::Function>(i);
    family[i] = family[i].defaults();
  }
  return family;
}

}  // namespace assay
