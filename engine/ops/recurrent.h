#pragma once

#include "engine/op/operands.h"
#include "engine/op/schema.h"
#include "engine/ops/activation.h"

// What recurrent layers share, whatever their cell.
namespace assay::ops {

enum class Direction { forward, reverse, bidirectional };
inline constexpr std::array<std::string_view, 3> direction_names{"forward", "reverse", "bidirectional"};
inline constexpr std::array direction_words{WordSpec{.word = "bidirectional", .simpler = "reverse"}};

// The attributes that shape a cell's gates.
struct GateFunctions {
  Strings activations;  // Empty: the operator's defaults.
  // Each activation that has such a parameter takes the next one, or its default when none is left.
  Floats alphas;
  Floats betas;
  std::optional<float> clip;  // Bounds the gates' inputs to [-clip, clip].

  void fields(Fields& f);
  // Validates. One activation for each of `defaults`, direction after direction.
  std::vector<Activation> resolve(const std::vector<Activation::Kind>& defaults, int64_t directions) const;
  // Attributes that resolve to exactly these.
  static GateFunctions of(std::span<const Activation> resolved, std::optional<float> clip);
};

// The ports that every recurrent layer starts with.
struct SequencePorts {
  enum Inputs : size_t { x, w, r, bias, lengths, initial_h };
  enum Outputs : size_t { y, y_h };
};
// With those ports, their rules, and the forms of older opsets.
Schema sequence_schema(std::string_view name, std::string_view rule_prefix);

// The extents of a recurrent layer, and where a step's data lies in its tensors.
struct SequenceSizes {
  int64_t steps;
  int64_t batch;
  int64_t input;
  int64_t hidden;
  Direction direction;
  bool batch_major;

  // These three validate the inputs of SequencePorts.
  static SequenceSizes of(const Operands& inputs, Direction direction, bool batch_major);
  void check_shapes(const Operands& inputs, std::optional<int64_t> hidden_size, int64_t gates) const;
  void check_lengths(const Operands& inputs) const;

  int64_t directions() const { return direction == Direction::bidirectional ? 2 : 1; }
  bool runs_backwards(int64_t d) const { return direction == Direction::reverse || d == 1; }

  Shape y_shape() const;
  Shape state_shape() const;
  // In elements, to the start of a row of `input` or `hidden` values.
  int64_t x_offset(int64_t t, int64_t b) const { return (batch_major ? b * steps + t : t * batch + b) * input; }
  int64_t y_offset(int64_t t, int64_t d, int64_t b) const {
    return (batch_major ? (b * steps + t) * directions() + d : (t * directions() + d) * batch + b) * hidden;
  }
  int64_t state_offset(int64_t d, int64_t b) const {
    return (batch_major ? b * directions() + d : d * batch + b) * hidden;
  }
};

inline constexpr Rule activation_count{"activation_count", "There are activations for every gate and direction"};
inline constexpr Rule activation_known{"activation_known", "Each activation is one that ONNX lists"};
inline constexpr Rule clip_positive{"clip_positive", "clip is above 0", OpenRule{"ONNX gives clip no range"}};
inline constexpr Rule hidden_size_matches{"hidden_size", "hidden_size is at least 1 and agrees with the weights"};
inline constexpr Rule weights_shape{"weights_shape", "The weights fit the directions, gates, input and hidden sizes"};
inline constexpr Rule recurrent_bias_shape{"bias_shape", "The bias fits the directions, gates and hidden size"};
inline constexpr Rule state_shape{"state_shape", "Each state fits the directions, batch and hidden size"};

}  // namespace assay::ops
