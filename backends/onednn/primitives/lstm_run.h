#pragma once

#include "backends/onednn/program/program.h"
#include "engine/ops/lstm.h"

// One direction of an LSTM, forwards over every step. All views are f32.
namespace assay::onednn {

struct LstmGates {
  ops::LstmStep step;
  ops::GateBlocks blocks;
  std::optional<View> peepholes;  // [3H], in iof order.
};

// From the gates' inputs [B,4H] and c [B,H] to the next states, which are dense. `next_c` may be `c`.
void lstm_gates(Program& program, const LstmGates& gates, const View& inputs, const View& c, const View& next_h,
                const View& next_c);

struct LstmRun {
  LstmGates gates;
  View x;                    // [T,B,I], dense, with T and B at least 1.
  View w;                    // [4H,I]
  View r;                    // [4H,H]
  std::optional<View> bias;  // [4H]
  // [B,H] each. Absent states are zero.
  std::optional<View> initial_h;
  std::optional<View> initial_c;
  std::optional<View> lengths;  // [B]. Steps past the longest may be left out.
};

// Writes every step's h to `all_h`, [T,B,H]. `last_c` takes the cell states: [T,B,H], or [1,B,H] for the final one
// only. Both are dense. Batch items never mix, so a NaN in one step spoils only the later steps of its own item.
void run_lstm(Program& program, const LstmRun& run, const View& all_h, const View& last_c);

}  // namespace assay::onednn
