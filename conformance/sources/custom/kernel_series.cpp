#include "conformance/sources/custom/kernel_series.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "conformance/sources/custom/kernel_shapes.h"
#include "conformance/sources/custom/kernel_values.h"
#include "conformance/sources/custom/reference_call.h"
#include "engine/base/limits.h"
#include "engine/model/functions.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

constexpr int64_t default_kernel_cases = 110;
constexpr int most_shape_attempts = 60;
constexpr int64_t long_axis = 1000;
// The oracle's work, counted in terms of dot products. The most admits an attention of 257 queries and keys.
constexpr double work_per_element = 16;
constexpr double most_work = 16e6;
constexpr double most_work_for_two_sets = 1e6;

bool has_finite_outputs(const ExpectedCase& expected_case) {
  return std::ranges::all_of(values_of(expected_case.expectation(0)), [](const Tensor& output) {
    return std::ranges::all_of(output.reals(), [](double value) { return std::isfinite(value); });
  });
}

class KernelCases : public std::enable_shared_from_this<KernelCases> {
 public:
  KernelCases(const std::filesystem::path& path, std::string name, uint64_t seed, InputChoices choices)
      : reference_(inline_functions(load_model(path))),
        shapes_(name_dimensions(reference_, path.string()), choices.dimensions),
        name_(std::move(name)),
        seed_(seed),
        choices_(std::move(choices)) {
    choices_.dimensions.clear();
    reference_.intermediates.clear();
    for (Model::Value& output : reference_.outputs) output.type = {};
  }

  std::string id(int64_t index) const { return text("{}/{}/{}", reports::kernel_suite, name_, index); }

  // Throws the last InvalidGraph if the reference takes none of the shapes that are tried.
  std::unique_ptr<ExpectedCase> open(int64_t index) const {
    if (!choices_.files.empty()) return open_given();
    for (int attempt = 0;; ++attempt) {
      try {
        const Extents extents = draw_extents_for(index, attempt);
        const bool is_long = std::ranges::any_of(extents, [](const auto& entry) { return entry.second >= long_axis; });
        const KernelValues& values = kernel_values_in_turn(index, is_long);
        auto expected_case = std::make_unique<ExpectedCase>(case_at(extents, values, index));
        if (expected_case->graph() == nullptr) throw Unsupported(Why::op, expected_case->why_no_oracle());
        if (has_finite_outputs(*expected_case)) return expected_case;
        return std::make_unique<ExpectedCase>(case_at(extents, positive_kernel_values(), index));
      } catch (const InvalidGraph&) {
        if (attempt == most_shape_attempts) throw;
      }
    }
  }

 private:
  // A reference or a kernel may take only multiples of its block.
  Extents draw_extents_for(int64_t index, int attempt) const {
    Extents extents;
    Draw::run(mix(mix(seed_, index), attempt), [&](Draw& draw) {
      const int64_t multiple = attempt > 2      ? draw.one_of({1, 2, 3, 4, 5, 8, 16, 32, 64})
                               : index % 7 == 6 ? draw.one_of({4, 16, 32, 64})
                                                : 1;
      const auto is_affordable = [&](const Extents& tried) { return work_at(tried) <= most_work; };
      extents = shapes_.draw(draw, index + attempt / 3, multiple, is_affordable);
      if (multiple > 1 && attempt <= 2 && !is_affordable(extents))
        extents = shapes_.draw(draw, index, 1, is_affordable);
    });
    return extents;
  }

  double work_at(const Extents& extents) const {
    Model model = reference_;
    fix_dimensions(model, extents);
    double work = 0;
    for (const Model::Value& input : model.inputs) {
      const Shape shape = input.type.fixed().value().shape;
      work += work_per_element * std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
    }
    if (work > most_work) return work;
    DataSet zeros;
    for (const Model::Value& input : model.inputs) zeros.inputs.emplace_back(input.type.fixed().value());
    try {
      const Graph graph = typed_graph({.model = std::move(model), .data = {zeros}});
      for (const LayerId id : graph.layers()) {
        const Layer& layer = graph.layer(id);
        if (layer.sources().empty() || layer.output_count() == 0) continue;
        const int64_t terms = layer.op.numerics(graph.operands(id)).product_terms;
        work += static_cast<double>(graph.type({id, 0}).size()) * (work_per_element + static_cast<double>(terms));
      }
    } catch (const PastLimit&) {
      return 2 * most_work;
    }
    return work;
  }

  Case named(Model model, std::vector<DataSet> data, int64_t index) const {
    Case made{.id = id(index),
              .suite = std::string(reports::kernel_suite),
              .op = name_,
              .dtype = data[0].inputs[0].dtype(),
              .model = std::move(model),
              .data = std::move(data)};
    fix_inputs(made);
    declare_outputs(made);
    return made;
  }

  std::unique_ptr<ExpectedCase> open_given() const {
    Random random(seed_);
    return std::make_unique<ExpectedCase>(
        named(around_reference(reference_, name_, {}, {}), {{make_inputs(reference_, choices_, random)}}, 0));
  }

  Case case_at(const Extents& extents, const KernelValues& values, int64_t index) const {
    Model fixed = reference_;
    fix_dimensions(fixed, extents);
    Random random(mix(seed_, id(index)));
    std::vector<DataSet> data(work_at(extents) <= most_work_for_two_sets ? 2 : 1);
    for (DataSet& set : data) {
      set.inputs = make_inputs(fixed, choices_, random);
      for (size_t i = 0; i < set.inputs.size() && choices_.ranges.empty(); ++i) {
        if (is_float(set.inputs[i].dtype()))
          set.inputs[i] = (i % 2 == 0 ? values.even_inputs : values.odd_inputs).draw(set.inputs[i].type(), random);
      }
    }
    Case made = named(around_reference(fixed, name_, {}, {}), std::move(data), index);
    if (choices_.ranges.empty()) made.variant = values.name;
    made.smaller = [self = shared_from_this(), extents, &values, index] { return self->below(extents, values, index); };
    return made;
  }

  std::vector<Case> below(const Extents& extents, const KernelValues& values, int64_t index) const {
    std::vector<Case> all;
    for (const Extents& lower : shapes_.below(extents)) {
      try {
        all.push_back(case_at(lower, values, index));
      } catch (const InvalidGraph&) {  // NOLINT(bugprone-empty-catch): the reference does not take these extents.
      }
    }
    return all;
  }

  Model reference_;
  KernelShapes shapes_;
  std::string name_;
  uint64_t seed_;
  InputChoices choices_;
};

}  // namespace

Series kernel_series(const std::filesystem::path& reference, const std::string& name, const Selection& selection,
                     const InputChoices& choices) {
  const auto blaming_reference = [path = reference.string()](const auto& action) {
    try {
      return action();
    } catch (const InvalidGraph& error) {
      throw BadInput(text("{}: the reference is not valid for any shape that was tried: {}", path, error.what()));
    } catch (const Unsupported& error) {
      throw BadInput(text("{}: the reference cannot be evaluated: {}", path, error.what()));
    }
  };
  const auto cases =
      blaming_reference([&] { return std::make_shared<const KernelCases>(reference, name, selection.seed, choices); });
  const auto next = [=, index = int64_t{-1}]() mutable {
    ++index;
    const auto open = [=, at = index] { return blaming_reference([&] { return cases->open(at); }); };
    return PendingCase{cases->id(index), open, true, reference.string()};
  };
  if (!choices.files.empty()) return {next, 1};
  return {next, selection.cases.value_or(default_kernel_cases), true};
}

}  // namespace assay
