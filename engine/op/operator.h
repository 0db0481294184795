#pragma once

#include <memory>
#include <string_view>
#include <typeindex>

#include "engine/op/fields.h"
#include "engine/op/operands.h"
#include "engine/op/schema.h"

namespace assay {

struct LayoutQuery;
struct LayoutChoice;

// What an operator's struct must have. It may also have:
//   void fields(Fields&)                           its attributes
//   void check_values(const Operands&) const       the rules on its checked() inputs, whose values are then known
//   void layout(const LayoutQuery&, LayoutChoice&) const     without it, every input is restored to its logical order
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

  enum class Listing {
    file,     // What a file must hold: the required attributes, and those that differ from their defaults.
    spelled,  // The defaults too.
    display,  // As `file`, with the internal ones.
  };
  Attributes attributes(Listing listing = Listing::file) const;
  // Of every attribute that a file may give it, also those that are absent by default. Sorted.
  Strings attribute_names() const;
  // The same operator with these attributes, and defaults for the rest.
  Operator with_attributes(const Attributes& attributes, std::string_view label) const;

  // Validates, and gives the type of every output that the operator can have. Throws InvalidGraph.
  TensorTypes infer(const Operands& inputs, std::string_view label) const;
  void check_values(const Operands& inputs, std::string_view label) const;
  LayoutChoice layout(const LayoutQuery& query) const;

  // The error for a rule of this operator that a layer has broken.
  InvalidGraph invalid(const RuleViolation& violation, std::string_view label) const;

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

}  // namespace assay
