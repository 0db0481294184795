#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/op/attribute.h"
#include "engine/tensor/declared_type.h"

namespace assay {

// An ONNX model as plain data. Nothing in it has been validated, and its operators need not be known:
// this is the form in which models are exchanged. A Graph is the form in which they are understood.
struct Model {
  struct Value {
    std::string name;
    DeclaredType type;
  };
  struct Initializer {
    std::string name;
    Tensor value;
  };
  struct Node {
    std::string name;
    std::string domain;
    std::string op_type;
    Strings inputs;  // An empty name leaves an optional one out.
    Strings outputs;
    Attributes attributes;
  };

  std::map<std::string, int64_t, std::less<>> opsets;  // By domain. ONNX's own is "".
  std::vector<Value> inputs;                           // Without those that have an initializer.
  std::vector<Value> outputs;
  std::vector<Value> intermediates;
  std::vector<Initializer> initializers;
  std::vector<Node> nodes;
  std::map<std::string, std::string, std::less<>> metadata;
};

}  // namespace assay
