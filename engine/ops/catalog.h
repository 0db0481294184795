#pragma once

#include <string_view>
#include <vector>

#include "engine/op/operator.h"

namespace assay {

// Every operator that a model may hold, with default attributes, ordered by name and then by domain.
const std::vector<Operator>& catalog();

// Null if there is none.
const Operator* find_operator(std::string_view domain, std::string_view name);
// The operator that had this name at that opset, such as Resize for "Upsample" at opset 9. Null if there is none.
const Operator* find_renamed_operator(std::string_view domain, std::string_view former_name, int64_t opset);

// What plans, generators, reports and `--op` call an operator, whether the catalog has it or not. That is its name.
// Only where the catalog has that name in another domain does a vendor's operator get its domain in front: ONNX's Gelu
// is "Gelu", and Microsoft's is "com.microsoft.Gelu".
std::string operator_key(std::string_view domain, std::string_view name);
inline std::string operator_key(const Operator& op) { return operator_key(op.schema().domain, op.name()); }
// Null if there is none.
const Operator* find_operator_by_key(std::string_view key);

}  // namespace assay
