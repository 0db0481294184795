#pragma once

#include "conformance/case/case.h"
#include "engine/graph/graph.h"
#include "reports/trait.h"

// A feature is a trait with a value, shown as "direction=reverse", "B=absent", "dtype=f16" or "size=vector". Numbers
// are put into a few classes, so an operator has a small, fixed set of them. docs/formats.md lists the names.
namespace assay {

using reports::Trait;
using Features = std::vector<Trait>;

inline Trait type_trait(DType dtype) { return {.kind = Trait::Kind::dtype, .value = std::string(printable(dtype))}; }
inline Trait huge_size() { return {.kind = Trait::Kind::size, .value = "huge"}; }

// Of a layer in a typed graph: its attributes, optional ports, rank and size class. No name occurs twice.
Features features_of(const Graph& graph, LayerId layer);

// Of a case: its element type and variant, and those of the layer that it was made for. `typed` may be null.
// Graph cases and invalid ones have none, since their verdicts show nothing about one valid layer.
Features features_of(const Case& featured, const Graph* typed);

// Those that the operator's signature promises, whether or not a case has had them.
Features possible_features(const Schema& schema, DTypeSet dtypes);

}  // namespace assay
