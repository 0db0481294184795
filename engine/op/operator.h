#pragma once

#include <memory>
#include <string_view>
#include <typeindex>

#include "engine/op/convention.h"
#include "engine/op/fields.h"
#include "engine/op/node_builder.h"
#include "engine/op/numerics.h"
#include "engine/op/operands.h"
#include "engine/op/schema.h"

namespace assay {

struct LayoutQuery;
struct LayoutChoice;
struct Node;
struct OtherShape;

// What an operator's struct must have. It may also have:
//   void fields(Fields&)                           its attributes
//   void check_values(const Operands&) const       the rules on its checked() inputs, whose values are then known
//   void layout(const LayoutQuery&, LayoutChoice&) const     without it, every input is restored to its logical order
//   Numerics numerics(const Operands&) const       what the oracle must know of its arithmetic
//   std::optional<OtherShape> other_shape(const Operands&) const    where a convention leaves its output's shape open
//   NodeBuilder::Slots expand(NodeBuilder&, const Node&, const NodeBuilder::Slots& inputs) const
//     The same layer in simpler operators, for the node's types. It adds at least one layer, and returns a slot for
//     each output that the node asks for. An operator that has it needs no kernel.
template <class Op>
concept OperatorStruct = requires(const Op op, const Operands& inputs) {
  { op.schema() } -> std::same_as<const Schema&>;
  { op.infer(inputs) } -> std::same_as<TensorTypes>;
};

// Any operator with its attributes, as an immutable value. `label` names the layer in error messages.
class Operator {
 public:
  template <OperatorStruct Op>
  Operator(Op op) : held_(new Holder<Op>(std::move(op))) {}  // NOLINT(google-explicit-constructor)

  const Schema& schema() const { return held_->schema(); }
  std::string_view name() const { return schema().name; }
  std::type_index type() const { return held_->type(); }

  // Null if it is another operator.
  template <class Op>
  const Op* as() const {
    return type() == typeid(Op) ? &static_cast<const Holder<Op>&>(*held_).op : nullptr;
  }
  template <class Op>
  bool is() const {
    return type() == typeid(Op);
  }

  // Whether both stem from one object. Two that were made apart are no copies, whatever their attributes.
  bool is_copy_of(const Operator& other) const { return &*held_ == &*other.held_; }

  enum class Listing {
    file,     // What a file must hold: the required attributes, and those that differ from their defaults.
    spelled,  // The defaults too.
    display,  // As `file`, with the internal ones.
  };
  Attributes attributes(Listing listing = Listing::file) const;
  // Of every attribute that a file may give it, also those that are absent by default. Sorted.
  Strings attribute_names() const;
  // The same attributes with their roles, in the order of the operator's fields.
  std::vector<AttributeSpec> attribute_specs() const;
  // An attribute that the operator lacks has no role.
  AttributeSpec attribute_spec(std::string_view name) const;
  // The same operator with these attributes, and defaults for the rest.
  Operator with_attributes(const Attributes& attributes, std::string_view label) const;

  // Validates, and gives the type of every output that the operator can have. Throws InvalidLayer.
  TensorTypes infer(const Operands& inputs, std::string_view label) const;
  void check_values(const Operands& inputs, std::string_view label) const;
  LayoutChoice layout(const LayoutQuery& query) const;

  // These take a valid layer.
  Numerics numerics(const Operands& inputs) const { return held_->numerics(inputs); }
  std::optional<OtherShape> other_shape(const Operands& inputs) const;
  bool has_expansion() const { return held_->has_expansion(); }
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, NodeBuilder::Slots inputs) const;

  // The error for a rule of this operator that a layer has broken.
  InvalidLayer invalid(const RuleViolation& violation, std::string_view label) const;

 private:
  struct Held {
    virtual ~Held() = default;
    virtual const Schema& schema() const = 0;
    virtual std::type_index type() const = 0;
    // A copy, or with `from_defaults` a fresh one, whose fields `visitor` has seen.
    virtual Held* visited(Fields& visitor, bool from_defaults) const = 0;
    virtual TensorTypes infer(const Operands& inputs) const = 0;
    virtual void check_values(const Operands& inputs) const = 0;
    virtual void layout(const LayoutQuery& query, LayoutChoice& choice) const = 0;
    virtual Numerics numerics(const Operands& inputs) const = 0;
    virtual void find_other_shape(const Operands& inputs, std::optional<OtherShape>& other) const = 0;
    virtual bool has_expansion() const = 0;
    virtual void expand(NodeBuilder& builder, const Node& node, NodeBuilder::Slots& slots) const = 0;
  };

  template <class Op>
  struct Holder final : Held {
    explicit Holder(Op value) : op(std::move(value)) {}
    const Schema& schema() const override { return op.schema(); }
    std::type_index type() const override { return typeid(Op); }
    Held* visited(Fields& visitor, bool from_defaults) const override {
      Op copy = from_defaults ? defaults() : op;
      if constexpr (requires { copy.fields(visitor); }) copy.fields(visitor);
      return new Holder(std::move(copy));
    }
    TensorTypes infer(const Operands& inputs) const override { return op.infer(inputs); }
    void check_values(const Operands& inputs) const override {
      if constexpr (requires { op.check_values(inputs); }) op.check_values(inputs);
    }
    void layout(const LayoutQuery& query, LayoutChoice& choice) const override {
      if constexpr (requires { op.layout(query, choice); }) op.layout(query, choice);
    }
    Numerics numerics(const Operands& inputs) const override {
      if constexpr (requires { op.numerics(inputs); }) return op.numerics(inputs);
      return {};
    }
    void find_other_shape(const Operands& inputs, std::optional<OtherShape>& other) const override {
      if constexpr (requires { &Op::other_shape; }) other = op.other_shape(inputs);
    }
    bool has_expansion() const override {
      return requires { &Op::expand; };
    }
    // Replaces the inputs by the outputs.
    void expand(NodeBuilder& builder, const Node& node, NodeBuilder::Slots& slots) const override {
      if constexpr (requires { &Op::expand; }) slots = op.expand(builder, node, slots);
    }

    // A struct that serves a family of operators has `defaults()`, which keeps the member that it stands for.
    Op defaults() const {
      if constexpr (requires { op.defaults(); }) {
        return op.defaults();
      } else {
        return Op{};
      }
    }

    Op op;
  };

  // Takes ownership. Out of line, so that shared_ptr's machinery is not instantiated for every operator.
  class Shared {
   public:
    explicit Shared(const Held* held);
    const Held* operator->() const { return held_.get(); }
    const Held& operator*() const { return *held_; }

   private:
    std::shared_ptr<const Held> held_;
  };

  explicit Operator(const Held* held) : held_(held) {}

  Shared held_;
};

// A layer that gives what a convention's alternative asks for, where that is an output of another shape.
struct OtherShape {
  Convention convention;
  Operator op;
  std::map<size_t, Tensor> replaced_inputs;
};

}  // namespace assay
