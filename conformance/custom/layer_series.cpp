#include "conformance/custom/layer_series.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

constexpr int most_attempts = 400;
constexpr int most_vacuous_attempts = 8;
// A SimpleGPU kernel is compiled again for each shape.
constexpr int64_t simple_gpu_cases = 40;
constexpr int64_t mvcl_cases = 100;

// The engine picks the binding whose formats its inputs already have, so a transpose in front reaches another one.
void arrive_as(LayerSample& sample, const custom::Layer& binding) {
  Model& model = sample.model;
  const size_t position = model.nodes.size() - 1;
  std::vector<Model::Node> transposes;
  for (const auto& [port, format] : binding.formats()) {
    Strings& names = model.nodes[position].inputs;
    if (port.is_output || port.index >= names.size()) continue;
    const auto input = std::ranges::find(model.inputs, names[port.index], &Model::Value::name);
    if (input == model.inputs.end()) continue;
    const auto index = input - model.inputs.begin();
    const std::optional<Permutation> order = custom::order_of(format, sample.data[0].inputs[index].shape().size());
    if (!order || is_identity(*order)) continue;

    for (DataSet& set : sample.data) set.inputs[index] = transposed(set.inputs[index], *order);
    const std::string logical = input->name;
    *input = {text("{} as {}", logical, format), DeclaredType::exactly(sample.data[0].inputs[index].type())};
    transposes.push_back({.op_type = "Transpose",
                          .inputs = {input->name},
                          .outputs = {logical},
                          .attributes = {{"perm", inverse(*order)}}});
  }
  model.nodes.insert(model.nodes.begin(), transposes.begin(), transposes.end());
}

// So that a repro is a model which any runtime accepts.
void declare_outputs(LayerSample& sample) {
  Graph graph = import_model(sample.model);
  infer_types(graph, sample.data[0].inputs, reference::evaluate);
  const std::vector<LayerId> outputs = graph.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    sample.model.outputs[i].type = DeclaredType::exactly(graph.type(graph.layer(outputs[i]).source(0)));
  }
}

struct LayerCases {
  custom::Layers bindings;
  Subject subject;
  ExtentDrawer extents;
  uint64_t seed;

  const std::string& name() const { return bindings[0].name; }
  std::string id(int64_t index) const { return text("layer/{}/{}", name(), index); }

  Case draw_case(Draw& draw, int64_t index, int attempt) const {
    const DType dtype = draw.one_of(subject.dtypes);
    const Extents drawn = extents.draw(draw, index, attempt);
    LayerSample sample = subject.sample(draw, drawn, dtype);
    if (bindings.size() > 1) arrive_as(sample, bindings[index % bindings.size()]);
    declare_outputs(sample);
    Case made{.id = id(index),
              .suite = "layer",
              .op = name(),
              .dtype = dtype,
              .onnx = serialize_model(sample.model),
              .data = std::move(sample.data)};
    made.ops = list_op_types(made.onnx);
    return made;
  }

  std::unique_ptr<Judge> open(int64_t index) const {
    std::unique_ptr<Judge> judge;
    std::string last_error;
    int vacuous = 0;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      try {
        Draw::run(mix(mix(mix(seed, name()), index), attempt),
                  [&](Draw& draw) { judge = std::make_unique<Judge>(draw_case(draw, index, attempt)); });
        if (!judge->is_vacuous() || ++vacuous == most_vacuous_attempts) break;
      } catch (const InvalidGraph& error) {
        last_error = error.what();
      } catch (const Unsupported& error) {
        throw BadInput(text("the reference of {} cannot be evaluated: {}", name(), error.what()));
      }
    }
    if (judge) return judge;
    throw BadInput(
        text("none of {} drawn shapes gives a valid case of {}; check --param, or bound them with --dim. The last: {}",
             most_attempts, name(), last_error));
  }
};

}  // namespace

Series layer_series(const custom::Layers& bindings, Subject subject, const Strings& bounds,
                    const Selection& selection) {
  if (!selection.dtypes.empty()) subject.dtypes = selection.dtypes;
  const ExtentDrawer extents(subject.symbols, subject.batch, bounds);
  const auto cases =
      std::make_shared<const LayerCases>(LayerCases{bindings, std::move(subject), extents, selection.seed});
  cases->open(0);  // So that a fault in the options shows before any work.
  const auto next = [cases, index = int64_t{-1}]() mutable {
    ++index;
    return Ticket{cases->id(index), [cases, at = index] { return cases->open(at); }};
  };
  return {next, selection.cases.value_or(bindings[0].dialect == custom::Dialect::mvcl ? mvcl_cases : simple_gpu_cases),
          true};
}

}  // namespace assay
