// Mistakes in attention kernels and their caches.
#include <algorithm>
#include <cmath>

#include "conformance/audit/faults/families.h"
#include "engine/ops/functions/attention.h"
#include "engine/ops/join.h"
#include "engine/ops/microsoft/attention.h"
#include "engine/ops/microsoft/decoder.h"
#include "engine/ops/microsoft/low_bit_matmul.h"

namespace assay::audit {
namespace {

using ops::Attention;
using ops::microsoft::GroupQueryAttention;
using ops::microsoft::MatMulNBits;
using ops::microsoft::MultiHeadAttention;

// The inputs of an attention operator that hold its values.
struct ValuePorts {
  const char* op;
  size_t value;
  size_t past_value;
};
constexpr std::array value_ports{
    ValuePorts{"Attention", Attention::v, Attention::past_value},
    ValuePorts{"MultiHeadAttention", MultiHeadAttention::value, MultiHeadAttention::past_value},
    ValuePorts{"GroupQueryAttention", GroupQueryAttention::value, GroupQueryAttention::past_value}};

// Output 0 comes from the edited inputs, and the caches stay right.
FaultyKernel misreading(std::function<void(Launch&)> edit) {
  return [edit = std::move(edit)](Launch& launch) {
    Tensors outputs = launch.right();
    edit(launch);
    outputs[0] = launch.right()[0];
    return outputs;
  };
}

// The tokens are on the last axis but one.
void clear_tokens_from(Tensor& tensor, int64_t first) {
  if (tensor.shape().size() < 2) return;
  const int64_t row = tensor.shape().back();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (i / row % tensor.shape().end()[-2] >= first) tensor.set_real(i, 0);
  }
}

bool has_split_past(const Site& site) { return site.node.inputs.has(Attention::past_key) && site.shape().size() == 4; }

Tensors put_new_tokens_first(Launch& launch) {
  std::swap(launch.inputs[Attention::k], launch.inputs[Attention::past_key]);
  std::swap(launch.inputs[Attention::v], launch.inputs[Attention::past_value]);
  return launch.as(launch.site.node.op);
}

// The causal mask and the windows then start at the first cached key.
Tensors count_positions_from_zero(Launch& launch) {
  Tensors& inputs = launch.inputs;
  inputs[Attention::k] = evaluate(ops::Concat{2}, {inputs[Attention::past_key], inputs[Attention::k]});
  inputs[Attention::v] = evaluate(ops::Concat{2}, {inputs[Attention::past_value], inputs[Attention::v]});
  return launch.as(launch.site.node.op, {Attention::past_key, Attention::past_value});
}

bool shares_heads(const Site& site) {
  return site.shape().size() == 4 && !site.node.inputs.has(Attention::past_key) &&
         site.shape(Attention::k)[1] < site.shape()[1];
}

// Query head h reads head h % count, and not h / group.
Tensors tile_the_heads(Launch& launch) {
  const int64_t group = launch.site.shape()[1] / launch.site.shape(Attention::k)[1];
  for (const size_t input : {Attention::k, Attention::v}) {
    launch.inputs[input] = evaluate(ops::Concat{1}, Tensors(group, launch.inputs[input]));
  }
  return launch.fitted(launch.as(launch.site.node.op));
}

Tensors divide_by_empty_sums(Launch& launch) {
  Tensors outputs = launch.right();
  for (int64_t i = 0; i < outputs[0].size(); ++i) {
    if (outputs[0].real(i) == 0) outputs[0].set_real(i, std::nan(""));
  }
  return outputs;
}

FaultyKernel keeping_first_run(size_t input) {
  return [input](Launch& launch) {
    const Tensors& first = launch.remains.last_outputs.try_emplace(launch.site.layer.id(), launch.inputs).first->second;
    if (first[input].type() == launch.inputs[input].type()) launch.inputs[input] = first[input];
    return launch.right();
  };
}

FaultyKernel taking_first_item(size_t input) {
  return [input](Launch& launch) {
    Tensor& per_item = launch.inputs[input];
    for (int64_t i = 1; i < per_item.size(); ++i) per_item.set_integer(i, per_item.integer(0));
    return launch.right();
  };
}

FaultyKernel widening(const std::string& window) {
  return [window](Launch& launch) {
    const Operator& op = launch.site.node.op;
    return launch.as(with_attribute(op, window, std::get<int64_t>(op.attributes().at(window)) + 1));
  };
}

FaultyKernel swapping_nibbles(size_t input) {
  return [input](Launch& launch) {
    for (std::byte& pair : launch.inputs[input].mutable_bytes()) pair = (pair << 4) | (pair >> 4);
    return launch.right();
  };
}

void add_tile_faults(const std::function<void(Fault)>& add, const ValuePorts& ports) {
  for (const int64_t tile : {64, 1024}) {
    add({.kind = "second-key-tile-lost",
         .op = ports.op,
         .form = text("{}", tile),
         .run = misreading([=](Launch& launch) {
           for (const size_t input : {ports.value, ports.past_value}) clear_tokens_from(launch.inputs[input], tile);
         }),
         .needs_size = true});
  }
  add({.kind = "second-query-tile-lost",
       .op = ports.op,
       .run =
           [](Launch& launch) {
             Tensors outputs = launch.right();
             clear_tokens_from(outputs[0], 64);
             return outputs;
           },
       .needs_size = true});
}

}  // namespace

void add_attention_faults(Faults& all) {
  const auto add = [&](Fault fault) {
    fault.family = Family::attention;
    all.push_back(std::move(fault));
  };
  for (const ValuePorts& ports : value_ports) {
    add_tile_faults(add, ports);
    add({"stale-cache", ports.op, "", has("past_value"), keeping_first_run(ports.past_value)});
    add({"cache-not-read", ports.op, "", has("past_value"),
         misreading([=](Launch& launch) { clear_tokens_from(launch.inputs[ports.past_value], 0); })});
  }
  add({"stale-cache", "TensorScatter", "", has("write_indices"), keeping_first_run(ops::TensorScatter::starts)});
  add({"cache-order-swapped", "Attention", "", has_split_past, put_new_tokens_first});
  add({"positions-skip-cache", "Attention", "", has_split_past, count_positions_from_zero});
  add({"heads-tiled", "Attention", "", shares_heads, tile_the_heads});
  add({"empty-row-nan", "Attention", "", has("attn_mask"), divide_by_empty_sums});
  add({"one-length-for-all", "Attention", "", has("nonpad_kv_seqlen"), taking_first_item(Attention::lengths)});
  add({"one-length-for-all", "GroupQueryAttention", "", nullptr,
       taking_first_item(GroupQueryAttention::last_positions)});
  add({"one-length-for-all", "TensorScatter", "", has("write_indices"), taking_first_item(ops::TensorScatter::starts)});
  add({"window-off-by-one", "Attention", "", has("left_window_size"), widening("left_window_size")});
  add({"window-off-by-one", "GroupQueryAttention", "", has("local_window_size"), widening("local_window_size")});
  add({"nibbles-swapped", "MatMulNBits", "B", nullptr, swapping_nibbles(MatMulNBits::codes)});
  const Applies has_packed_zero_points = [](const Site& site) {
    return site.node.inputs.has(MatMulNBits::zero_points) && site.dtype(MatMulNBits::zero_points) == DType::u8;
  };
  add({"nibbles-swapped", "MatMulNBits", "zero_points", has_packed_zero_points,
       swapping_nibbles(MatMulNBits::zero_points)});
}

}  // namespace assay::audit
