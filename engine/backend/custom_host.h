#pragma once

#include <span>
#include <string_view>

#include "engine/backend/backend.h"
#include "engine/base/error.h"
#include "engine/ops/custom.h"

namespace assay {

// A user's kernel does not compile, or does not fit its description. That is no case's fault, and ends a check.
class BadKernel : public BadInput {
 public:
  using BadInput::BadInput;
};

// What a Backend also is if it runs its users' kernels. Their nodes reach plan() as ops::Custom.
class CustomHost {
 public:
  virtual ~CustomHost() = default;

  virtual Strings custom_types() const = 0;
  virtual bool serves(std::string_view type) const = 0;
  // Whether a kernel of that type takes this node from the built-in operator of the same name.
  virtual bool overrides(const Node& node) const = 0;
  // For a node in logical order that plan() has accepted, whose inputs arrive in the `held` orders.
  virtual CustomFormats formats_for(const Node& node, std::span<const Permutation> held) const = 0;
};

// Null if it is none.
inline const CustomHost* as_custom_host(const Backend& backend) { return dynamic_cast<const CustomHost*>(&backend); }

}  // namespace assay
