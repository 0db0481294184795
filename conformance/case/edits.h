#pragma once

#include <functional>
#include <map>

#include "conformance/case/case.h"

// Edits of a case that keep its model and its data sets in step. The result need not be valid: see validation.h.
// A "given" tensor is one that no node computes: an input or an initializer. These functions treat the two alike.
namespace assay {

// The inputs, then the initializers.
Strings given_names(const Case& source);
// An input's value in that data set, or an initializer's. Null if there is neither.
const Tensor* find_given(const Case& source, std::string_view name, size_t set = 0);
// An input's value in each data set, or an initializer's only one.
Tensors given_values(const Case& source, std::string_view name);
// Of all given tensors together, in the first data set.
int64_t given_elements(const Case& source);
// Null if it is no input.
const DeclaredType* find_declared_input(const Case& source, std::string_view name);

bool is_constant(const Case& source, std::string_view name);
bool is_output(const Case& source, std::string_view name);
bool is_read(const Case& source, std::string_view name);
// Whether that input, or any, has another shape in one data set than in another.
bool changes_shape(const Case& source, std::string_view name);
bool changes_shape(const Case& source);
// Whether the model declares every extent of every input.
bool has_fixed_inputs(const Case& source);
// Whether it has control flow, or an operator such as NonZero.
bool has_data_dependent_shapes(const Case& source);
// `wish`, with underscores added until no tensor has the name.
std::string free_name(const Case& source, std::string wish);

// Gives it this value in every data set, and declares an input as exactly that. A new name becomes an initializer.
void set_given(Case& edited, const std::string& name, Tensor value);
// With one value for each data set. The axes that `like` leaves open stay so, if it is given.
void add_input(Case& edited, const std::string& name, const Tensors& values, const DeclaredType* like = nullptr);
// Calls `change` on each of its values. An input's declaration follows them, and its open axes stay open.
void change_given(Case& edited, std::string_view name, const std::function<void(Tensor&, size_t set)>& change);
// These axes must have the extent 1. An input's other axes keep their symbols.
void squeeze_given(Case& edited, std::string_view name, const Ints& axes);
// An input becomes an initializer with its first value, and the other way round.
void make_constant(Case& edited, const std::string& name);
void make_input(Case& edited, const std::string& name);
// Declares every input as exactly what the first data set has.
void fix_inputs(Case& edited);
void rename_tensors(Case& edited, const std::map<std::string, std::string>& new_names);
// Puts the inputs, and the initializers, into the order of these names.
void sort_given(Case& edited, const Strings& order);

// A node that takes every type of number and keeps its shape, and that no optimiser removes.
Model::Node stand_in_for(const std::string& operand, const std::string& result);
bool is_stand_in(const Model::Node& node);
// A node that only hands a tensor on.
Model::Node copy_node(const std::string& operand, const std::string& result);
bool is_copy(const Model::Node& node);
// The model's only output becomes the shape of its first one. It throws if the case is not valid.
void output_shape_only(Case& edited);

void erase_if_unread(Case& edited, const std::string& name);
// Removes the given tensors and the nodes' optional outputs that are neither read nor outputs of the model.
void erase_unused(Case& edited);

// Otherwise nearly every edit of a shape would contradict a declared output.
void undeclare_outputs(Case& edited);
// As the first data set makes them. It throws if the case is not valid.
void declare_outputs(Case& edited);
// With these types. Where an input leaves an extent or its rank open, or shapes depend on data, the outputs leave
// theirs open too.
void declare_outputs(Case& edited, const TensorTypes& types);

}  // namespace assay
