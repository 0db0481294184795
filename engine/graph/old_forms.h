#pragma once

#include "engine/model/model.h"

namespace assay {

// Rewrites the nodes of old opsets that no single canonical node can stand for before types are known: broadcasting
// from an axis, Softmax over all axes from one on, numbers as attributes, and former names. Each node may gain
// neighbours that only move or convert data.
Model without_old_forms(Model model);

}  // namespace assay
