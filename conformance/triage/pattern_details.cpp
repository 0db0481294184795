#include "conformance/triage/pattern_details.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

struct DetailEdit {
  std::string name;
  shrink::Variation step;
  bool is_swap = false;
};

// A pass may assume that an exponent is 2, that a factor is 1, or that a constant has only one element.
void add_constant_edits(std::vector<DetailEdit>& edits, const Case& source, const Model::Node& node, size_t index) {
  const std::string& name = node.inputs[index];
  const Tensor* constant = is_constant(source, name) ? find_given(source, name) : nullptr;
  if (constant == nullptr || !is_float(constant->dtype()) || constant->size() == 0) return;
  const NodePort port = input_port(node, index);
  for (const double assumed : {constant->real(0), 2.0, 1.0}) {
    const auto fill = [=](Tensor& tensor, size_t /*set*/) {
      for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, assumed);
    };
    edits.push_back({text("value {}.{}", port.op, port.name),
                     {.change = text("{} is {:g}", port.label(source), assumed),
                      .apply = [=](Case& edited) { change_given(edited, name, fill); }}});
  }
}

// Of the elementwise nodes with two operands, in which idioms are spelled out.
std::vector<DetailEdit> edits_of(const Case& source) {
  std::vector<DetailEdit> edits;
  for (size_t index = 0; index < source.model->nodes.size(); ++index) {
    const Model::Node& node = source.model->nodes[index];
    const Operator* op = find_operator(node.domain, node.op_type);
    if (op == nullptr || !op->schema().broadcasts_inputs || node.inputs.size() != 2) continue;
    edits.push_back({"order " + node.op_type, shrink::operand_swap(source, index), true});
    for (const size_t operand : {0, 1}) add_constant_edits(edits, source, node, operand);
  }
  return edits;
}

}  // namespace

bool would_be_right(const Case& other, const Trial& failed) {
  try {
    return !failed.outputs.empty() &&
           ExpectedCase(other).judge(failed.set, failed.outputs).status == reports::Status::pass;
  } catch (const Error&) {
    return false;
  }
}

std::optional<std::vector<PatternDetail>> find_pattern_details(shrink::Shrinker& shrinker, Target& target) {
  const Case& source = shrinker.smallest();
  const int64_t nodes = std::ssize(source.model->nodes);
  const bool has_wrong_values = shrinker.failure().failed_with(reports::Failure::value);
  if (!shrinker.failing().is_curable() || !has_wrong_values || nodes < 2 || nodes > shrink::most_cheap_nodes)
    return std::nullopt;
  const Trial failed = try_case(ExpectedCase(source), target);
  const auto passes = [&](const Case& edited) {
    const std::optional<reports::Verdict> verdict = shrinker.evaluate(edited);
    return verdict && shrink::is_right(*verdict);
  };
  std::vector<PatternDetail> details;
  for (const DetailEdit& edit : edits_of(source)) {
    if (std::ranges::count(details, edit.name, &PatternDetail::name) > 0) continue;
    const std::optional<Case> edited = shrinker.after(edit.step);
    const bool is_taken = edited && would_be_right(*edited, failed);
    if (!edited || (!is_taken && !(edit.is_swap && shrink::have_equal_results(*edited, source)))) continue;
    if (passes(*edited)) details.push_back({edit.name, edit.step.change, is_taken});
  }
  for (const shrink::Variation& step : shrink::signedness_variations(source)) {
    const std::optional<Case> edited = shrinker.after(step);
    if (edited && passes(*edited)) details.push_back({std::string(signed_codes_detail), step.change});
  }
  return details;
}

std::optional<std::set<std::string>> names_of(const std::optional<std::vector<PatternDetail>>& details) {
  if (!details) return std::nullopt;
  std::set<std::string> names;
  for (const PatternDetail& detail : *details) names.insert(detail.name);
  return names;
}

}  // namespace assay
