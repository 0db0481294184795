#pragma once

#include <vector>

#include "engine/graph/graph.h"

// Edits that several passes make.
namespace assay {

// Erases the layer, and the constants that it alone has read.
// The consumers and the name of each output go to its replacement, which an unread one may lack.
void replace_layer(Graph& graph, LayerId id, const std::vector<OutputSlot>& replacements);

// Gives an input another source, whether or not it has one.
void reconnect(Graph& graph, InputSlot input, OutputSlot source);

// Erases a constant that nothing reads. Any other slot, or none, is left alone.
void erase_if_unread_constant(Graph& graph, OutputSlot slot);

bool has_consumers(const Graph& graph, const Layer& layer);

// Fills an empty graph with that node, its inputs and its outputs, to try a rewrite on. Returns the node's layer.
LayerId add_alone(Graph& graph, const Node& node);

}  // namespace assay
