// Any bytes are a model, a tensor or an array, or get a proper refusal. What is read can be written and read again.
#include "backends/reference/reference.h"
#include "engine/base/limits.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"
#include "engine/model/partial.h"
#include "fuzz/models/encoding.h"
#include "fuzz/target.h"

namespace assay::fuzz {
namespace {

template <class Parse>
auto unless_refused(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const BadInput&) {
    return std::nullopt;
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

void check_tensor(const std::optional<Tensor>& tensor) {
  if (!tensor) return;
  ensure(parse_tensor(serialize_tensor(*tensor, "t")) == *tensor, "a tensor changes in a .pb file");
  const std::optional<Tensor> again = unless_refused([&] { return parse_npy(serialize_npy(*tensor)); });
  // A .npy file does not say which low-bit type its bytes have, so such a file is refused.
  const bool may_refuse = is_low_bit(tensor->dtype()) || !is_within(Limit::rank, tensor->shape().size());
  ensure(again ? *again == *tensor : may_refuse, "a tensor changes in a .npy file");
}

// Zeros, with 1 for each open extent.
std::vector<Tensor> inputs_for(const Model& model) {
  std::vector<Tensor> inputs;
  for (const Model::Value& input : model.inputs) {
    TensorType type{input.type.dtype.value_or(DType::f32), {}};
    for (const Dimension& dimension : input.type.dimensions.value_or(std::vector<Dimension>())) {
      type.shape.push_back(dimension.extent.value_or(1));
    }
    inputs.push_back(is_addressable(type.shape) ? Tensor(type) : Tensor());
  }
  return inputs;
}

void check_model(const Model& model) {
  const std::string written = serialize_model(model);
  ensure(serialize_model(parse_model(written)) == written, "a model changes in a file");
  is_accepted([&] {
    Graph graph = import_model(model);
    infer_types(graph, inputs_for(model), reference::evaluate);
  });
}

}  // namespace

void fuzz_readers(std::string_view bytes) {
  check_tensor(unless_refused([&] { return parse_npy(bytes); }));
  check_tensor(unless_refused([&] { return parse_tensor(bytes, DType::bf16); }));
  try {
    parse_model_partly(bytes);
  } catch (const BadInput&) {
    return;
  }
  if (const std::optional<Model> model = unless_refused([&] { return parse_model(bytes); })) check_model(*model);
}

}  // namespace assay::fuzz
