#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay::reports {

// Something that is true of a case, in a form that is the same for every case. It is the one vocabulary for what a
// finding or a known failure needs, and for the features of the support matrix.
struct Trait {
  enum class Kind {
    // About the port or attribute `name` of the operator `op`.
    setting,         // It is given. With a `value`, it has that one: Pad's mode is "reflect".
    sign,            // Its integers are "negative" or "non-negative".
    attribute,       // A setting whose name another feature has taken, as LRN's `size`.
    output,          // This output is asked for.
    constant,        // This operand is a constant.
    run_time_input,  // This operand is an input of the model.
    zero_entry,      // It holds a 0.
    entry,           // The magnitude of one of its integers.
    inputs,          // How many operands a variadic port has.
    rank,
    extent,       // Along any axis.
    axis_extent,  // Along `axis`.

    // About the whole case.
    dtype,
    variant,
    broadcast,
    size,      // With no `value`: only large tensors show the failure.
    elements,  // Of its largest tensor.
    empty_tensor,
    old_opset,
    shared_operand,  // One tensor is read twice.
    several_data_sets,
    changing_shapes,
    symbolic_dimension,

    // Some of its numbers are of this class.
    nan_values,
    infinite_values,
    negative_zeros,
    zeros,
    subnormal_values,
    large_values,
    negative_values,
    inexact_values,
    fractions,

    // Each of these is the only need of a case that was not shrunk.
    unshrunk,
    earlier_case,  // It fails only after another case in the same worker.
    not_repeated,  // It did not fail again.
    broken_rule,   // It is invalid, by the rule in `value`.
    content,       // It is someone else's file, whose hash is `value`.

    lower_precision,  // Only as a diagnosis.
    unknown,          // A stored trait that this version cannot read, kept in `value`. No case has it.
  };

  Kind kind = Kind::unknown;
  std::string op;  // Empty in a feature, since the matrix lists those by operator.
  std::string name;
  std::string value;
  int64_t axis = 0;

  // The feature that docs/formats.md lists under this name, such as "dtype", "layout" or "axes.sign".
  static Trait feature(std::string_view name, std::string_view value);

  // "Pad's mode is given" of "Pad's mode is reflect".
  Trait without_value() const { return {kind, op, name, {}, axis}; }
  Trait with_value(std::string other) const { return {kind, op, name, std::move(other), axis}; }
  bool is_extent() const { return kind == Kind::extent || kind == Kind::axis_extent; }

  bool operator==(const Trait&) const = default;
  // Features come in the order of their names, and those that differ only in their value are neighbours.
  std::strong_ordering operator<=>(const Trait& other) const;
};

// As files hold it, and as it enters a finding's id. These names never change.
std::string_view name_of(Trait::Kind kind);
std::optional<Trait::Kind> parse_trait_kind(std::string_view name);

// A feature's name, and its form "NAME=VALUE" in files and tables. parse_feature() reads the latter.
std::string feature_name(const Trait& feature);
std::string feature_text(const Trait& feature);
Trait parse_feature(std::string_view text);

}  // namespace assay::reports
