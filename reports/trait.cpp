#include "reports/trait.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace assay::reports {
namespace {

using TraitKind = Trait::Kind;

constexpr auto kind_names = std::to_array<std::string_view>({"setting",
                                                             "sign",
                                                             "attribute",
                                                             "output",
                                                             "constant",
                                                             "run_time_input",
                                                             "zero_entry",
                                                             "entry",
                                                             "inputs",
                                                             "rank",
                                                             "extent",
                                                             "axis_extent",
                                                             "dtype",
                                                             "variant",
                                                             "broadcast",
                                                             "size",
                                                             "elements",
                                                             "empty_tensor",
                                                             "old_opset",
                                                             "shared_operand",
                                                             "several_data_sets",
                                                             "changing_shapes",
                                                             "symbolic_dimension",
                                                             "nan_values",
                                                             "infinite_values",
                                                             "negative_zeros",
                                                             "zeros",
                                                             "subnormal_values",
                                                             "large_values",
                                                             "negative_values",
                                                             "inexact_values",
                                                             "fractions",
                                                             "unshrunk",
                                                             "earlier_case",
                                                             "not_repeated",
                                                             "broken_rule",
                                                             "content",
                                                             "lower_precision",
                                                             "unknown"});
static_assert(kind_names.size() == static_cast<size_t>(TraitKind::unknown) + 1);

// The features that any operator can have. Each goes by the name of its kind.
constexpr std::array common_features{TraitKind::dtype, TraitKind::variant, TraitKind::broadcast,
                                     TraitKind::size,  TraitKind::rank,    TraitKind::inputs};
// These go by "NAME.sign" and "NAME.attribute".
constexpr std::array suffixed_features{TraitKind::sign, TraitKind::attribute};

std::string_view subject_of(const Trait& trait) { return trait.name.empty() ? name_of(trait.kind) : trait.name; }

}  // namespace

Trait Trait::feature(std::string_view name, std::string_view value) {
  for (const Kind kind : common_features) {
    if (name == name_of(kind)) return {.kind = kind, .value = std::string(value)};
  }
  const size_t dot = name.rfind('.');
  for (const Kind kind : suffixed_features) {
    if (dot == std::string_view::npos || name.substr(dot + 1) != name_of(kind)) continue;
    return {.kind = kind, .name = std::string(name.substr(0, dot)), .value = std::string(value)};
  }
  return {.kind = Kind::setting, .name = std::string(name), .value = std::string(value)};
}

std::strong_ordering Trait::operator<=>(const Trait& other) const {
  if (const auto order = op <=> other.op; std::is_neq(order)) return order;
  if (const auto order = subject_of(*this) <=> subject_of(other); std::is_neq(order)) return order;
  return std::tie(kind, name, axis, value) <=> std::tie(other.kind, other.name, other.axis, other.value);
}

std::string_view name_of(Trait::Kind kind) { return kind_names.at(static_cast<size_t>(kind)); }

std::optional<Trait::Kind> parse_trait_kind(std::string_view name) {
  const auto* const found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) return std::nullopt;
  return static_cast<Trait::Kind>(found - kind_names.begin());
}

std::string feature_name(const Trait& feature) {
  if (feature.kind == TraitKind::setting) return feature.name;
  const bool has_suffix = std::ranges::count(suffixed_features, feature.kind) > 0;
  return (has_suffix ? feature.name + '.' : "").append(name_of(feature.kind));
}

std::string feature_text(const Trait& feature) { return feature_name(feature).append("=").append(feature.value); }

Trait parse_feature(std::string_view text) {
  const size_t end = std::min(text.find('='), text.size());
  return Trait::feature(text.substr(0, end), text.substr(std::min(end + 1, text.size())));
}

}  // namespace assay::reports
