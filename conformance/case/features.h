#pragma once

#include "conformance/case/case.h"
#include "engine/graph/graph.h"

// A feature is "name=value", such as "direction=reverse", "B=absent", "dtype=f16" or "size=vector". Numbers are put
// into a few classes, so an operator has a small, fixed set of them. docs/formats.md lists the names.
namespace assay {

// Of a layer in a typed graph: its attributes, optional ports, rank and size class. No name occurs twice.
Strings features_of(const Graph& graph, LayerId layer);

// Of a case: its element type and variant, and those of the layer that it was made for. `typed` may be null.
// Graph cases and invalid ones have none, since their verdicts show nothing about one valid layer.
Strings features_of(const Case& featured, const Graph* typed);

// Those that the operator's signature promises, whether or not a case has had them.
Strings possible_features(const Schema& schema, DTypeSet dtypes);

}  // namespace assay
