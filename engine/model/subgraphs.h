#pragma once

#include <functional>
#include <set>

#include "engine/model/model.h"

// The graphs that nodes hold. See Subgraph for how they capture tensors.
namespace assay {

bool has_subgraphs(const Model::Node& node);
// How many of its inputs, at the end, are only what its subgraphs capture.
size_t captured_count(const Model::Node& node);
// The nodes of its subgraphs, at any depth.
std::vector<const Model::Node*> inner_nodes(const Model::Node& node);
// Calls `edit` on a copy of each of its subgraphs, which then replaces that.
void edit_subgraphs(Model::Node& node, const std::function<void(Model&)>& edit);

// Of its inputs, initializers and nodes' outputs.
std::set<std::string> defined_names(const Model& model);

// For a node whose subgraphs read outer tensors by name, as in a file. Makes those tensors inputs.
void close_subgraphs(Model::Node& node);
// The other way. The subgraphs' own tensors get names that are not `taken`, and then are.
void open_subgraphs(Model::Node& node, std::set<std::string>& taken);

// Replaces the node at `index` by the nodes of a graph that has the same outputs, and reads `inputs`.
void splice(Model& model, size_t index, Model graph, const Strings& inputs);

}  // namespace assay
