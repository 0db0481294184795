#pragma once

#include "engine/op/opset_nodes.h"
#include "engine/ops/functions/parts.h"

// ONNX Runtime's own operators, as its version 1.32 documents them.
namespace assay::ops::microsoft {

inline constexpr std::string_view domain = "com.microsoft";
inline constexpr DTypeSet short_floats{DType::f32, DType::f16, DType::bf16};

inline constexpr Rule parameter_shape{"parameter_shape", "Each parameter has the shape that the data asks for"};

// Puts the schema into the domain. `read` sees each node of a file, and refuses the forms that Assay lacks.
Schema in_domain(Schema schema, void (*read)(ImportedNode&) = nullptr);

// These throw Unsupported. The first removes the attribute if it has that value.
void refuse_other_than(ImportedNode& node, std::string_view attribute, const AttributeValue& value);
void refuse_inputs(const ImportedNode& node, std::initializer_list<size_t> inputs);

// Checks parameter_shape, if the input is there.
void require_parameter(const Schema& schema, const Operands& inputs, size_t input, const Shape& expected);

// x, give or take a radius that broadcasts to it.
OutputSlot within(const Parts& parts, OutputSlot x, OutputSlot radius);
// x where the condition holds, and any value elsewhere.
OutputSlot specified_where(const Parts& parts, OutputSlot condition, OutputSlot x);

}  // namespace assay::ops::microsoft
