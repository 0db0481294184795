#pragma once

#include <span>
#include <string>
#include <string_view>

namespace assay {

// What the numbers in an attribute or an input mean. With it, code that edits or describes a node, such as the
// shrinker, needs no list of names. An input's role is Port::role, and an attribute's is in Operator::attribute_spec().
enum class Role {
  none,              // Data, a flag, or a number that has none of the meanings below.
  axis,              // One axis of input 0. A negative one counts from the end.
  axes,              // A list of such axes.
  new_axis,          // One axis of output 0, which has more axes than input 0, as in OneHot.
  new_axes,          // A list of such axes, as in Unsqueeze.
  leading_axis,      // Axis 0 or axis 1 of input 0, as in ReverseSequence.
  permutation,       // Each axis of input 0 once.
  dtype,             // ONNX's number for an element type.
  extents,           // Of the output, as in Reshape's shape and ConvTranspose's output_shape.
  per_axis,          // One entry for each axis of input 0, or for each axis that the node's `axes` lists.
  steps,             // As per_axis. A negative entry walks its axis backwards.
  per_spatial_axis,  // One entry for each axis of input 0 after the batch and the channels.
  pads,              // The amount before each padded axis, then the amount after each. A negative amount crops.
  paired_pads,       // Before and after the first spatial axis, then before and after the second, and so on.
  auto_pad,          // A word that chooses the padding, in place of the attribute whose role is `pads`.
  output_count,      // How many outputs the node has.
  divisor,           // For integers, a 0 in it leaves the result undefined.
  indices,           // Positions in input 0: along the node's `axis` if it has one, and otherwise in tuples.
  zero_point,        // The quantized number that stands for 0.
};

// Whether the numbers are axes, which must be renumbered when a tensor loses an axis.
constexpr bool names_axes(Role role) { return role >= Role::axis && role <= Role::permutation; }
// Whether a negative axis counts from the end of output 0, and not from the end of input 0.
constexpr bool names_output_axes(Role role) { return role == Role::new_axis || role == Role::new_axes; }
constexpr bool holds_pads(Role role) { return role == Role::pads || role == Role::paired_pads; }

// What is known of one of the words that an attribute can hold.
struct WordSpec {
  std::string_view word;
  // Another word that does a part of this one's work, or nearly the same, so that a fault often shows with both:
  // "reverse" for "bidirectional". Empty if there is none.
  std::string_view simpler;
  // The word adds padding that the attribute whose role is `pads` could spell out, as "SAME_UPPER" does.
  bool implies_pads = false;
  // In a list of words, any other can give way to this one.
  bool is_filler = false;
};

struct AttributeSpec {
  std::string name;
  Role role = Role::none;
  std::span<const WordSpec> words;  // Only those of which there is something to say.
};

}  // namespace assay
