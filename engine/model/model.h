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
  struct Reference {
    // The numbers of ONNX's AttributeProto.AttributeType.
    enum Type : int { real = 1, integer = 2 };
    std::string name;  // Among the function's attributes.
    int type = 0;
  };
  struct Node {
    std::string name;
    std::string domain;
    std::string op_type;
    Strings inputs;  // An empty name leaves an optional one out.
    Strings outputs;
    Attributes attributes;
    std::string overload;                         // Tells apart functions of one name.
    std::map<std::string, Reference> references;  // In a function: the attributes that the call gives.
  };
  struct Function {
    std::string domain;
    std::string name;
    std::string overload;
    Strings inputs;
    Strings outputs;
    Strings attributes;  // Those without a default.
    Attributes defaults;
    std::vector<Node> nodes;
    std::map<std::string, int64_t, std::less<>> opsets;
  };

  std::map<std::string, int64_t, std::less<>> opsets;  // By domain. ONNX's own is "".
  std::vector<Value> inputs;                           // Without those that have an initializer.
  std::vector<Value> outputs;
  std::vector<Value> intermediates;
  std::vector<Initializer> initializers;
  std::vector<Node> nodes;
  std::map<std::string, std::string, std::less<>> metadata;
  std::vector<Function> functions;
};

}  // namespace assay
