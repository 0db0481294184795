#pragma once

#include "engine/graph/graph.h"

namespace assay {

// True for LSTM and LSTMCell.
bool can_lower(const Operator& op);

// Replaces such a layer of a typed graph by simpler ones.
//   A cell:   Concat of x and h, Gemm with the packed weights, LSTMGates, Split into h' and c'.
//   Static:   one cell for each step and direction.
//   Dynamic:  for each direction a forward, batch-major LSTM, between two ReverseSequences if it runs backwards.
// The layers that rearrange weights are left for constant folding, since weights may be run-time inputs too.
void lower_lstm(Graph& graph, LayerId id);

}  // namespace assay
