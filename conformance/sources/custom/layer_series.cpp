#include "conformance/sources/custom/layer_series.h"

#include <algorithm>

#include "conformance/case/edits.h"

namespace assay {
namespace {

constexpr int most_attempts = 400;
constexpr int most_vacuous_attempts = 8;
// A SimpleGPU kernel is compiled again for each shape.
constexpr int64_t simple_gpu_cases = 40;
constexpr int64_t mvcl_cases = 100;

// The engine picks the binding whose formats its inputs already have, so a transpose in front reaches another one.
void arrive_as(Case& sample, const custom::Layer& binding) {
  Model& model = sample.model.edit();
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

struct LayerCases : std::enable_shared_from_this<LayerCases> {
  LayerCases(custom::Layers layers, CustomLayerSource sampler, ExtentDrawer drawer, uint64_t own_seed)
      : bindings(std::move(layers)), source(std::move(sampler)), extents(std::move(drawer)), seed(own_seed) {}

  custom::Layers bindings;
  CustomLayerSource source;
  ExtentDrawer extents;
  uint64_t seed;

  const std::string& name() const { return bindings[0].name; }
  std::string id(int64_t index) const { return text("layer/{}/{}", name(), index); }

  Case draw_case(Draw& draw, int64_t index, int attempt) const {
    const DType dtype = draw.one_of(source.dtypes);
    return case_at(draw, extents.draw(draw, index, attempt), dtype, index);
  }

  std::vector<Case> cases_below(const Extents& drawn, DType dtype, int64_t index) const {
    std::vector<Case> all;
    for (const Extents& lower : extents.below(drawn)) {
      try {
        Draw::run(mix(mix(seed, name()), index),
                  [&](Draw& draw) { all.push_back(case_at(draw, lower, dtype, index)); });
      } catch (const InvalidGraph&) {  // NOLINT(bugprone-empty-catch): the layer does not take these extents.
      }
    }
    return all;
  }

  Case case_at(Draw& draw, const Extents& drawn, DType dtype, int64_t index) const {
    Case made = source.sample(draw, drawn, dtype);
    if (bindings.size() > 1) arrive_as(made, bindings[index % bindings.size()]);
    declare_outputs(made);  // So that a repro is a model which any runtime accepts.
    made.id = id(index);
    made.suite = "layer";
    made.op = name();
    made.dtype = dtype;
    made.smaller = [self = shared_from_this(), drawn, dtype, index] { return self->cases_below(drawn, dtype, index); };
    return made;
  }

  std::unique_ptr<ExpectedCase> open(int64_t index) const {
    std::unique_ptr<ExpectedCase> expected_case;
    std::string last_error;
    int vacuous = 0;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      try {
        Draw::run(mix(mix(mix(seed, name()), index), attempt),
                  [&](Draw& draw) { expected_case = std::make_unique<ExpectedCase>(draw_case(draw, index, attempt)); });
        if (!expected_case->is_vacuous() || ++vacuous == most_vacuous_attempts) break;
      } catch (const InvalidGraph& error) {
        last_error = error.what();
      } catch (const Unsupported& error) {
        throw BadInput(text("the reference of {} cannot be evaluated: {}", name(), error.what()));
      }
    }
    if (expected_case) return expected_case;
    throw BadInput(
        text("none of {} drawn shapes gives a valid case of {}; check --param, or bound them with --dim. The last: {}",
             most_attempts, name(), last_error));
  }
};

}  // namespace

Series layer_series(const custom::Layers& bindings, CustomLayerSource source, const Strings& bounds,
                    const Selection& selection) {
  if (!selection.dtypes.empty()) source.dtypes = selection.dtypes;
  const ExtentDrawer extents(source.symbols, source.batch, bounds);
  const auto cases = std::make_shared<const LayerCases>(bindings, std::move(source), extents, selection.seed);
  cases->open(0);  // So that a fault in the options shows before any work.
  const auto next = [cases, index = int64_t{-1}]() mutable {
    ++index;
    return PendingCase{cases->id(index), [cases, at = index] { return cases->open(at); }};
  };
  return {next, selection.cases.value_or(bindings[0].dialect == custom::Dialect::mvcl ? mvcl_cases : simple_gpu_cases),
          true};
}

}  // namespace assay
