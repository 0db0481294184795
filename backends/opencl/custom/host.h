#pragma once

#include "backends/opencl/device/device.h"
#include "backends/opencl/opencl.h"
#include "engine/backend/custom_host.h"

namespace assay::opencl {

// The part of the backend that knows its custom layers, and chooses among the bindings of one type.
class Host : public CustomHost {
 public:
  Host(std::shared_ptr<Device> device, const Options& options);

  Strings custom_types() const override;
  bool serves(std::string_view type) const override;
  bool overrides(const Node& node) const override;
  CustomFormats formats_for(const Node& node, std::span<const Permutation> held) const override;

 protected:
  // Throws Unsupported. Unlike other plans it compiles, since only the compiler knows what a user's kernel takes.
  Recipe custom_recipe(const Node& node) const;

 private:
  // The bindings that apply to the node, those that fit `held` first. Never empty.
  std::vector<size_t> candidates(const Node& node, std::span<const Permutation> held) const;
  custom::Layer declared(size_t variant, const Node& node) const;
  Recipe recipe_of(size_t variant, const Node& node, std::span<const Permutation> held) const;

  std::shared_ptr<Device> host_device_;
  mutable custom::Layers layers_;  // Their sources are read when they are first needed.
  bool falls_back_;
  bool zeroes_outputs_;
  bool guards_;
  bool varies_;
};

}  // namespace assay::opencl
