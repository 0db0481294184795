#pragma once

#include "conformance/generate/layer_builder.h"
#include "engine/ops/recurrent.h"

namespace assay {

// `count` activations or the defaults, and perhaps a clip that the gates' inputs reach.
ops::GateFunctions draw_gate_functions(Draw& draw, size_t count);

// Steps, batch, input and hidden size, within what the oracle can afford. The caller sets the rest.
ops::SequenceSizes draw_sequence_sizes(LayerBuilder& layer_builder);

// Sets X past each item's length to NaN, which must not reach any output.
void poison_padding(Samples& x, const Samples& lengths, const ops::SequenceSizes& size);

}  // namespace assay
