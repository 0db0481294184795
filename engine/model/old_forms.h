#pragma once

#include "engine/model/model.h"

namespace assay {

// Rewrites the nodes of old opsets that no single canonical node can stand for before types are known: broadcasting
// from an axis, Softmax over all axes from one on, and Clip's bounds as attributes. Each keeps its name, and gains
// neighbours that only move or convert data.
Model without_old_forms(Model model);

}  // namespace assay
