#pragma once

#include "backends/onednn/program/listing.h"
#include "engine/op/node.h"

namespace assay::onednn {

// The view as oneDNN sees it. It has 1 to DNNL_MAX_NDIMS axes.
Memory plain(const View& view);
// An f32 tensor whose format the primitive may choose.
Desc any_format(const Shape& shape);
// An f32 tensor in row-major order.
Desc dense_format(const Shape& shape);
dnnl::reorder::primitive_desc describe_reorder(const Desc& from, const Desc& to);

// Writes down the primitives that compute one node. Planners list every step as if it were run every time: steps that
// depend only on constants, such as the packing of weights, are found later and run once.
// Whatever cannot be planned throws Unsupported.
class Program {
 public:
  explicit Program(const Node& node) : node_(node) {}

  // As they are stored.
  View input(size_t port);
  View output(size_t port = 0);

  // All arithmetic is in f32, and f16 and bf16 are converted on the way in and out.
  View real_input(size_t port);
  std::optional<View> optional_real_input(size_t port);
  // The same for a layer that only chooses among values, which is exact for 8-bit integers and bool too.
  View comparable_input(size_t port);
  View real_output(size_t port = 0);

  // It starts undefined on every run.
  View temporary(const Shape& shape, DType dtype = DType::f32);
  Memory temporary(const Desc& desc);
  View literal(const Tensor& value);
  View scalar(double value, DType dtype = DType::f32);

  void add(Step step);
  void reorder(const Memory& from, const Memory& to);
  // The view itself if it has that format, else a copy that does.
  Memory in_format(const View& view, const Desc& desc);

  // Repeats the steps that `body` adds. `control` is an integer input. Loops do not nest.
  void loop(Schedule schedule, const std::optional<View>& control, const std::function<void()>& body);
  // With Counter::first from 0 to count - 1.
  void repeat(int64_t count, const std::function<void()>& body);

  Listing finish();

 private:
  size_t store(Storage storage);
  size_t store_port(Storage::Kind kind, size_t port, const TensorType& type, std::optional<Tensor> value);
  View widened_input(size_t port, DTypeSet accepted);
  void convert(const View& from, const View& to);

  const Node& node_;
  Listing listing_{.blocks = {Block{}}};
  std::vector<std::pair<View, View>> pending_conversions_;
};

}  // namespace assay::onednn
