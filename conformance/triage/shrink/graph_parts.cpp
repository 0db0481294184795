#include "conformance/triage/shrink/graph_parts.h"

#include <algorithm>

#include "conformance/case/edits.h"

namespace assay::shrink {
namespace {

// After so many nodes that pass alone, and none that fails, halving the graph is quicker.
constexpr size_t most_passing_nodes = 12;

// Gives the tensors of `reader` that `part` computes the values that the backend gets for them.
void feed_with_outputs_of(Case& reader, const Case& part, Target& target) {
  for (size_t set = 0; set < part.data.size(); ++set) {
    const Tensors outputs = try_case(ExpectedCase({.model = part.model, .data = {part.data[set]}}), target).outputs;
    for (size_t i = 0; i < std::min(outputs.size(), part.model->outputs.size()); ++i) {
      change_given(reader, part.model->outputs[i].name, [&](Tensor& value, size_t own_set) {
        if (own_set == set) value = outputs[i];
      });
    }
  }
}

}  // namespace

GraphParts::GraphParts(const Failing& whole, Strings suspected, Target& target)
    : whole_(whole), suspected_(std::move(suspected)), target_(target) {}

const Cutter& GraphParts::cutter() {
  if (!cutter_) cutter_.emplace(whole_.tried);
  return *cutter_;
}

std::optional<Failing> GraphParts::failing_alone(const Cutter& source, size_t node) {
  Case alone = source.keep({node});
  std::optional<Symptom> symptom = alone.model->outputs.empty() ? std::nullopt : observe(alone, target_);
  if (!symptom || !can_cause(*symptom, whole_.symptom)) return std::nullopt;
  const Symptom& whole = whole_.symptom;
  const bool is_other_error =
      !symptom->message.empty() &&
      !reports::say_the_same(whole.verdict.status, symptom->message, whole.message, names_in(whole_.tried));
  const bool has_other_cure = whole_.is_curable() && !is_cured_by(whole_.cure.value(), ExpectedCase(alone), target_);
  if (!is_other_error && !has_other_cure) return Failing{std::move(alone), std::move(*symptom)};
  if (other_failures_.empty() && !symptom->is_borderline())
    other_failures_.push_back({std::move(alone), std::move(*symptom)});
  return std::nullopt;
}

// A node may compute the right shape although the runtime has inferred another. That trips whichever node comes next,
// each in its own way. With a Shape after it, all those graphs have one repro.
std::optional<Failing> GraphParts::with_wrong_inferred_shape(const Cutter& source, size_t node) const {
  Case probe = source.keep({node});
  if (probe.model->outputs.empty() || probe.model->inputs.empty() || !probe.model->opsets.contains(onnx_domain))
    return std::nullopt;
  output_shape_only(probe);
  std::optional<Symptom> symptom = observe(probe, target_);
  if (!symptom || symptom->verdict.status != reports::Status::fail) return std::nullopt;
  const Cutter halves(probe);
  for (const size_t half : {0, 1}) {
    const std::optional<Symptom> alone = observe(halves.keep({half}), target_);
    if (!alone || reports::is_failure(alone->verdict.status)) return std::nullopt;
  }
  return Failing{std::move(probe), std::move(*symptom)};
}

// A graph needs several switches if it has several bugs, and is then taken apart. It also does if one pass takes over
// the pattern of another, and is wrong too. The rest then passes, and the graph must stay what the first pass meets.
std::optional<Failing> GraphParts::one_of_several_bugs() {
  if (!whole_.cure || whole_.cure->size() < 2) return std::nullopt;
  Shrinker shrinker(whole_, target_);
  shrinker.allow_fewer_switches();
  shrinker.drop_nodes();
  shrinker.update_cure();
  if (shrinker.failing().cure == whole_.cure) return std::nullopt;
  take(shrinker.failing());
  const bool has_another_bug = rest().has_value();
  taken_.clear();
  if (has_another_bug) return shrinker.failing();
  other_failures_.push_back(shrinker.failing());
  return std::nullopt;
}

void GraphParts::take(const Failing& part) {
  const std::vector<Model::Node>& nodes = whole_.tried.model->nodes;
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (std::ranges::count(part.tried.model->nodes, nodes[node].outputs, &Model::Node::outputs) > 0)
      taken_.insert(node);
  }
}

Failing GraphParts::smallest_subgraph() {
  if (std::optional<Failing> part = one_of_several_bugs()) return std::move(*part);
  Shrinker shrinker(whole_, target_);
  shrinker.drop_nodes();
  std::ranges::copy(shrinker.other_failures(), std::back_inserter(other_failures_));
  const size_t count = shrinker.smallest().model->nodes.size();
  if (count < 2) return shrinker.failing();
  // A node may fail alone for another reason than its graph, which dropping nodes does not find.
  const Cutter source(shrinker.smallest());
  for (size_t node = 0; node < std::min(count, most_passing_nodes); ++node) {
    if (std::optional<Failing> alone = failing_alone(source, node)) return std::move(*alone);
  }
  const reports::Verdict& failure = shrinker.failure();
  if (failure.failed_with(reports::Failure::claimed_then_failed) || failure.failed_with(reports::Failure::shape)) {
    for (size_t node = 0; node < std::min(count - 1, most_passing_nodes); ++node) {
      if (std::optional<Failing> probed = with_wrong_inferred_shape(source, node)) return std::move(*probed);
    }
  }
  return shrinker.failing();
}

std::optional<Failing> GraphParts::next() {
  const std::vector<Model::Node>& nodes = whole_.tried.model->nodes;
  while (nodes.size() > 1 && next_node_ < nodes.size() && (!taken_.empty() || passed_nodes_ < most_passing_nodes)) {
    const size_t node = next_node_++;
    if (std::ranges::count(suspected_, nodes[node].op_type) == 0) continue;
    if (std::optional<Failing> alone = failing_alone(cutter(), node)) {
      taken_.insert(node);
      return parts_.emplace_back(std::move(*alone));
    }
    ++passed_nodes_;
  }
  if (!taken_.empty() || is_done_) return std::nullopt;
  is_done_ = true;
  next_node_ = nodes.size();
  Failing part = nodes.size() < 2 ? whole_ : smallest_subgraph();
  take(part);
  return parts_.emplace_back(std::move(part));
}

std::vector<size_t> GraphParts::nodes_left() const {
  std::vector<size_t> left;
  for (size_t node = 0; node < whole_.tried.model->nodes.size(); ++node) {
    if (!taken_.contains(node)) left.push_back(node);
  }
  return left;
}

double GraphParts::largest_explained_error() {
  double error = 0;
  for (const Failing& part : parts_) error = std::max(error, part.symptom.error);
  // Gross errors may well end in a NaN.
  if (largest_error_like(error) >= gross_error || is_whole()) return nan_error;
  if (whole_.symptom.error <= largest_error_like(error)) return largest_error_like(error);

  const Case rest = cutter().keep(nodes_left());
  Case misled = rest;
  for (const Failing& part : parts_) feed_with_outputs_of(misled, part.tried, target_);
  try {
    undeclare_outputs(misled);
    const ExpectedCase right(rest);
    const Case wrong = ExpectedCase(misled).with_stored_outputs();
    for (size_t set = 0; set < wrong.data.size(); ++set) {
      const Trial trial{.verdict = reports::Verdict::failed(reports::Failure::value, ""),
                        .set = set,
                        .outputs = wrong.data[set].stored_outputs.value()};
      error = std::max(error, symptom_in(right, trial).error);
    }
  } catch (const InvalidGraph&) {
    return nan_error;  // The wrong values are not even valid for the rest.
  }
  return largest_error_like(error) >= gross_error ? nan_error : largest_error_like(error);
}

std::optional<Failing> GraphParts::rest() {
  if (is_whole()) return std::nullopt;
  Case rest = cutter().keep(nodes_left());
  std::optional<Symptom> symptom = rest.model->outputs.empty() ? std::nullopt : observe(rest, target_);
  // The new outputs are judged more closely than they were inside the graph, so a borderline error is no news.
  if (!symptom || !can_cause(*symptom, whole_.symptom) ||
      (symptom->is_borderline() && !whole_.symptom.is_borderline())) {
    return std::nullopt;
  }
  return Failing{std::move(rest), std::move(*symptom)};
}

}  // namespace assay::shrink
