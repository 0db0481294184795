#pragma once

#include "engine/op/node_builder.h"
#include "engine/ops/lstm.h"

namespace assay {

// The typed inputs of an LSTM whose weights come in one tensor. All but the first two may be absent.
struct PackedLstmInputs {
  OutputSlot x;
  OutputSlot weights;  // [D, 4H, I+H], each row holding W then R.
  OutputSlot bias;     // [D, 4H]
  ops::GateOrder gate_order = ops::GateOrder::fico;
  OutputSlot lengths;
  OutputSlot initial_h;
  OutputSlot initial_c;
  OutputSlot peepholes;
};

// Adds the LSTM, and before it the layers that bring weights and bias to ONNX's form; a session folds those if they are
// constant. Returns Y, Y_h and Y_c.
NodeBuilder::Slots add_packed_lstm(NodeBuilder& builder, ops::LSTM lstm, const PackedLstmInputs& inputs,
                                   std::string name = {});

}  // namespace assay
