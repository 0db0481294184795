#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/op/node.h"
#include "engine/tensor/declared_type.h"

namespace assay {

// A slot is its layer and its index, and nothing else.
struct InputSlot {
  LayerId layer = no_layer;
  size_t index = 0;

  auto operator<=>(const InputSlot&) const = default;
};

// What is known of the tensor on an output slot.
struct TensorInfo {
  std::string name;  // In a file. May be empty.
  DeclaredType declared;
  std::optional<TensorType> type;  // Set by inference.
  std::optional<Tensor> value;     // Set by inference, for constants and for tensors that decide a shape.
};

class Layer {
 public:
  Operator op;
  std::string name;
  LayerId origin;                 // The user's layer that it stands for; passes hand this on.
  std::optional<size_t> backend;  // An index into the session's backends.
  std::optional<int64_t> opset;   // The one that it was read at, if it comes from a file.

  LayerId id() const { return id_; }
  // For messages: "Conv 'stem'", or "Conv #3" if it has no name.
  std::string label() const;
  // By input index.
  const std::vector<OutputSlot>& sources() const { return sources_; }
  OutputSlot source(size_t index) const { return index < sources_.size() ? sources_[index] : OutputSlot{}; }
  size_t output_count() const { return outputs_.size(); }

 private:
  friend class Graph;
  struct Output {
    TensorInfo info;
    std::set<InputSlot> consumers;
  };

  Layer(LayerId id, Operator layer_op, std::string layer_name);

  LayerId id_;
  std::vector<OutputSlot> sources_;
  std::vector<Output> outputs_;
};

// Layers and the edges between their slots. An edit that throws has changed nothing.
// References to layers stay valid until that layer is erased.
class Graph {
 public:
  // With a slot for every port of the operator; `input_count` and `output_count` add more to a variadic one.
  LayerId add_layer(Operator op, std::string name = {}, size_t input_count = 0, size_t output_count = 0);
  // Disconnects it first.
  void erase_layer(LayerId id);

  // The input must be free.
  void connect(OutputSlot from, InputSlot to);
  // No effect unless that very pair is connected.
  void disconnect(OutputSlot from, InputSlot to);
  void move_consumers(OutputSlot from, OutputSlot to);
  // Puts a new layer, by its input 0 and output 0, on the edge that ends at `consumer`.
  LayerId insert_before(InputSlot consumer, Operator op, std::string name = {});

  bool contains(LayerId id) const { return id < layers_.size() && layers_[id].has_value(); }
  const Layer& layer(LayerId id) const;
  Layer& layer(LayerId id);
  // In insertion order.
  std::vector<LayerId> layers() const;
  std::vector<LayerId> inputs() const;
  std::vector<LayerId> outputs() const;
  // Above every id so far, for tables indexed by id.
  size_t id_limit() const { return layers_.size(); }

  OutputSlot source(InputSlot slot) const;
  const std::set<InputSlot>& consumers(OutputSlot slot) const { return output(slot).consumers; }
  const TensorInfo& tensor(OutputSlot slot) const { return output(slot).info; }
  TensorInfo& tensor(OutputSlot slot) { return output(slot).info; }

  // These three need inferred types.
  const TensorType& type(OutputSlot slot) const;
  Operands operands(LayerId id) const;
  Node node(LayerId id) const;

 private:
  const Layer::Output& output(OutputSlot slot) const;
  Layer::Output& output(OutputSlot slot);

  std::deque<std::optional<Layer>> layers_;
};

}  // namespace assay
