#include "conformance/audit/alarms.h"

#include <algorithm>

#include "backends/reference/exact.h"
#include "conformance/audit/jobs.h"
#include "conformance/audit/variants.h"
#include "conformance/execute/trial.h"
#include "engine/backend/engine_ops.h"

namespace assay::audit {
namespace {

using reports::Status;
using Verdicts = std::map<size_t, reports::Verdict>;  // By variant.

bool does_float_arithmetic(const Graph& graph) {
  return std::ranges::any_of(graph.layers(), [&](LayerId id) {
    if (!ops::needs_backend(graph.layer(id).op)) return false;
    const Node node = graph.node(id);
    return !node.is_empty() && !reference::is_exact(node);
  });
}

bool is_large(const Graph& graph) {
  constexpr int64_t most_elements = 2048;
  int64_t elements = 0;
  for (const LayerId id : graph.layers())
    elements += graph.layer(id).output_count() > 0 ? graph.type({id, 0}).size() : 0;
  return elements > most_elements;
}

// Large cases would take nearly all the time, so each gets only two of the variants.
Verdicts try_variants(const PendingCase& pending) {
  const std::unique_ptr<ExpectedCase> expected_case = pending.open();
  Verdicts verdicts;
  if (!does_float_arithmetic(*expected_case->graph())) return verdicts;
  const size_t step = is_large(*expected_case->graph()) ? all_variants().size() / 2 : 1;
  for (size_t i = mix(0, pending.id) % step; i < all_variants().size(); i += step) {
    const Variant& variant = all_variants()[i];
    Target target({.name = variant.name}, variant.open());
    verdicts[i] = try_case(*expected_case, target).verdict;
  }
  return verdicts;
}

// Returns the number of checks.
int64_t count(Alarms& alarms, const PendingCase& pending, const Verdicts& verdicts) {
  constexpr int64_t data_sets = 2;
  constexpr size_t most_listed = 100;
  int64_t checks = 0;
  for (const auto& [i, verdict] : verdicts) {
    VariantScore& score = alarms.variants[i];
    if (verdict.status == Status::unsupported || verdict.status == Status::inconclusive) continue;
    checks += data_sets;
    score.checks += data_sets;
    if (verdict.status == Status::pass) score.budget_used = std::max(score.budget_used, verdict.budget_used);
    if (!reports::is_failure(verdict.status) && verdict.arithmetic <= all_variants()[i].grade) continue;
    ++score.false_alarms;
    if (alarms.first.size() < most_listed) alarms.first.push_back({score.name, pending.id, verdict.detail});
  }
  return checks;
}

}  // namespace

Alarms count_false_alarms(Selection selection, int64_t checks, int jobs, const std::function<void()>& done) {
  Alarms alarms;
  for (const Variant& variant : all_variants()) alarms.variants.push_back({variant.name});
  // Graphs cost several times more, and get about the share that they have in a default run.
  constexpr size_t batch = 64;
  constexpr size_t layers_per_graph = 15;
  selection.suites = {Suite::layer};
  CasePlan layers(generated_series(selection), {}, true);
  selection.suites = {Suite::graph};
  CasePlan graphs(generated_series(selection), {}, true);

  // Some operators never do float arithmetic. Their graphs soon do, unless they are of integers too.
  constexpr int most_idle_batches = 8;
  for (int idle = 0; checks > 0 && idle < most_idle_batches; ++idle) {
    std::vector<PendingCase> pending_cases(batch);
    for (size_t i = 0; i < batch; ++i)
      pending_cases[i] = (i % (layers_per_graph + 1) == 0 ? graphs : layers).next().value();
    std::vector<Verdicts> verdicts(batch);
    share_out(batch, jobs, [&](size_t i) { verdicts[i] = try_variants(pending_cases[i]); });
    for (size_t i = 0; i < batch; ++i) {
      for (int64_t made = count(alarms, pending_cases[i], verdicts[i]); made > 0; --made, --checks, idle = 0) done();
    }
  }
  return alarms;
}

}  // namespace assay::audit
