#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "engine/tensor/tensor.h"

namespace assay {

struct Model;

// A graph that a node holds, such as a branch of If. In a file it may read the tensors around it by name. In memory it
// is closed: what it captures are the last inputs of both the graph and its node. So code that follows or renames the
// inputs of nodes needs to know nothing of scopes. All subgraphs of a node capture the same tensors.
struct Subgraph {
  std::shared_ptr<const Model> model;
  size_t captured = 0;

  bool operator==(const Subgraph&) const = default;
};
// Its operators, as in "{Add,Tanh}".
std::string printable(const Subgraph& subgraph);

using Floats = std::vector<float>;
using Strings = std::vector<std::string>;

// Attributes as files hold them. Operators keep theirs in typed fields; see Fields.
using AttributeValue = std::variant<int64_t, float, std::string, Ints, Floats, Strings, Tensor, Subgraph>;
using Attributes = std::map<std::string, AttributeValue, std::less<>>;

std::string printable(const AttributeValue& value);
// "axis=1, keepdims=0"
std::string printable(const Attributes& attributes);

}  // namespace assay
