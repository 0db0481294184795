// Faults of buffers, and of what one run leaves for the next.
#include <algorithm>

#include "conformance/audit/faults/families.h"

namespace assay::audit {
namespace {

// The last input's share of the output is where the result depends on it.
Tensors skip_last_input(Launch& launch) {
  Tensor y = launch.right()[0];
  for (Tensor& input : launch.inputs) input = Tensor(input.type());
  Tensor& last = launch.inputs.back();
  for (int64_t i = 0; i < last.size(); ++i) last.set_real(i, 1);
  const Tensor share = launch.right()[0];
  const Tensor before = launch.unwritten(0);
  for (int64_t i = 0; i < y.size(); ++i) {
    if (share.real(i) != 0) copy_elements(y, i, before, i);
  }
  return {y};
}

Fault uncleared_scratch(const std::string& op, const std::string& bias) {
  const auto applies = [has_bias = has(bias)](const Site& site) {
    return !has_bias(site) && is_float(site.dtype()) && site.node.has_output(0) && site.node.output().shape[0] >= 3;
  };
  return {"scratch-not-cleared", op, "", applies, [](Launch& launch) {
            Tensors outputs = launch.right();
            Tensors& last = launch.remains.last_outputs[launch.site.layer.id()];
            Tensor& y = outputs[0];
            for (int64_t i = 0; !last.empty() && i < y.size(); ++i) y.set_real(i, y.real(i) + last[0].real(i));
            return last = outputs;
          }};
}

Tensors work_in_place(Launch& launch) {
  Tensors outputs = launch.right();
  const std::span<const std::byte> y = outputs[0].bytes();
  launch.buffers.inputs[0]->write(0, y.first(std::min(y.size(), launch.inputs[0].bytes().size())));
  return outputs;
}

Tensors reuse_program(Launch& launch) {
  const Node& node = launch.site.node;
  std::string key;
  for (size_t i = 0; i < node.inputs.size(); ++i) key += node.inputs.has(i) ? printable(node.inputs.type(i)) : "-";
  for (size_t i = 0; i < node.outputs.size(); ++i) key += node.has_output(i) ? printable(node.output(i)) : "-";
  return launch.fitted(launch.as(launch.remains.programs.emplace(key, node.op).first->second));
}

}  // namespace

// The engine's guard bytes lie there.
Tensors write_past_the_end(Launch& launch) {
  launch.buffers.outputs[0]->host_address()[launch.site.node.output().byte_size()] = std::byte{7};
  return launch.right();
}

void add_memory_faults(Faults& all) {
  const auto joins_inside = [](const Site& site) {
    const int64_t axis = std::get<int64_t>(site.node.op.attributes(Operator::Listing::spelled).at("axis"));
    return site.node.inputs.size() > 1 && checked_axis(axis, site.node.output().rank()) > 0;
  };
  plant(all, {"Stack", "Concat"}, {.kind = "output-partly-unwritten", .applies = joins_inside, .run = skip_last_input});
  all.insert(all.end(),
             {uncleared_scratch("Gemm", "C"), uncleared_scratch("LSTM", "B"), uncleared_scratch("GRU", "B")});
  plant(all, {"Add", "Relu", "Conv", "SpaceToBatchNd"},
        {.kind = "tail-overrun",
         .applies = [](const Site& site) { return site.node.output().size() % 8 != 0; },
         .run = write_past_the_end});
  plant(all, {"Concat", "Add", "Relu"},
        {.kind = "inplace-clobbers-live",
         .form = "input",
         .applies = [](const Site& site) { return site.follows("Input"); },
         .run = work_in_place});
  plant(all, {"Concat", "Add", "Relu"},
        {.kind = "inplace-clobbers-live",
         .form = "shared",
         .applies =
             [](const Site& site) {
               const bool is_computed = !site.follows("Input") && !site.node.inputs.is_constant(0);
               return is_computed && site.graph.consumers(site.layer.source(0)).size() > 1;
             },
         .run = work_in_place,
         .needs_graph = true});
  plant(all, {"LeakyRelu", "Softmax", "Gemm", "Conv", "MaxPool", "LSTM"},
        {.kind = "cache-key-incomplete", .run = reuse_program});
}

}  // namespace assay::audit
