#pragma once

#include "backends/onednn/program/program.h"
#include "engine/ops/gru.h"

namespace assay::onednn {

// One direction of a GRU or an RNN with G gates, forwards over every step. All views are f32.
struct GruRun {
  ops::Recurrence::Step step;
  View x;                         // [T,B,I], dense, with T and B at least 1.
  View w;                         // [GH,I]
  View r;                         // [GH,H]
  std::optional<View> bias;       // [2GH]
  std::optional<View> initial_h;  // [B,H]
};

// Writes every step's h to `all_h`, [T,B,H], which is dense.
void run_gru(Program& program, const ops::Recurrence& op, const GruRun& run, const View& all_h);

}  // namespace assay::onednn
