#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/op/rule.h"

// An operator's struct has one form, the canonical one. Its schema lists what each opset changed, such as
//   .history = {{13, history::AttributeToInput{"axes", 1}}, {14, history::NewAttribute{"allowzero"}}}
// and engine/graph/opsets.cpp uses that list to read a node of any opset, to find the oldest opset that can express a
// layer, and to write the layer at an older one.
namespace assay {

class Operator;
struct ImportedNode;
struct ExportedNode;
struct KnownLayer;

// Forms that came with this opset or later are invalid in a model of an earlier one. Earlier forms are read at any
// opset, since exporters wrote many of them early.
inline constexpr int64_t first_checked_opset = 28;

namespace history {

// ONNX added the operator, but models of earlier opsets may hold it too. Schema::oldest_opset is the strict form.
struct Introduced {};

struct Renamed {
  std::string_view former_name;
};

struct NewAttribute {
  std::string_view name;
  std::string_view value;  // If given, only this value is new.
};

// It had no effect on the result, so reading ignores it.
struct DroppedAttribute {
  std::string_view name;
};

// A list of integers.
struct AttributeToInput {
  std::string_view attribute;
  size_t input;
};

struct NewTypes {
  DTypeSet dtypes;
  std::optional<size_t> input;   // Without one, of any input or output.
  bool is_read_earlier = false;  // An exception to first_checked_opset.
};

// Until then, all float inputs and outputs had to be of one type.
struct MixedFloats {};

// Any other layer that earlier opsets forbid, cannot spell, or give no defined result.
struct NewForm {
  // If the layer is of that form, the words that follow the operator's name, as in " with tuples of 0 indices".
  // The layer may be invalid in other ways.
  std::optional<std::string> (*describe)(const KnownLayer&);
  std::optional<Rule> lifted_rule;  // What it breaks in an earlier opset, if it is invalid there.
};

// How earlier opsets differ, where none of the above can say it. Each function may be null.
struct Before {
  void (*read)(ImportedNode&) = nullptr;                      // Into the canonical form.
  void (*write)(const KnownLayer&, ExportedNode&) = nullptr;  // Back from it.
  void (*check)(const Operands&) = nullptr;                   // A rule that only those opsets have.
};

// How this opset and the later ones differ from the canonical form.
struct From {
  void (*read)(ImportedNode&) = nullptr;
  void (*check)(const Operands&) = nullptr;
};

// The text of earlier opsets gives some layers another shape, which runtimes never did, and exported models rely on
// the runtimes. So that text is followed only in a model that does not hold together otherwise.
struct CorrectedText {
  bool (*differs)(const Operator&, const Operands&);  // Whether the older text gives this layer another shape.
  Operator (*following_older_text)(const Operator&);
  // Whether the layer follows the older text and differs by that. Later opsets cannot express it then.
  bool (*needs_older_text)(const Operator&, const Operands&);
  std::string_view difference;  // What such a layer has that later opsets leave out.
};

}  // namespace history

struct OpsetChange {
  int64_t opset;  // The first that has the change.
  std::variant<history::Introduced, history::Renamed, history::NewAttribute, history::DroppedAttribute,
               history::AttributeToInput, history::NewTypes, history::MixedFloats, history::NewForm, history::Before,
               history::From, history::CorrectedText>
      what;

  // Null if it is of another kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&what);
  }
};

// Oldest first. A node is read by applying them in this order.
using History = std::vector<OpsetChange>;

// The commonest change: opset 22 gave bf16 to some forty operators.
inline constexpr OpsetChange bf16_from_22{22, history::NewTypes{{DType::bf16}}};

}  // namespace assay
