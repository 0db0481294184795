// assay-throughput SPEC WORK CASES OUT checks small f32 cases as `assay check --jobs 1` would, for a caller to time.
// WORK is an operator, for its tiny layers, or "graphs", for graphs of five nodes.
#include <iostream>

#include "conformance/generate/suites/graph_growth.h"
#include "conformance/generate/suites/op_mix.h"
#include "conformance/generate/suites/single_layer.h"
#include "conformance/runner/recorder.h"

namespace assay {
namespace {

Case small_case(const std::string& work, uint64_t index) {
  const bool is_graph = work == "graphs";
  const auto everyday = everyday_operators();
  const Generator* generator = find_generator(is_graph ? everyday[index % everyday.size()] : work);
  if (generator == nullptr) throw BadInput(text("there is no operator {}", work));

  Draft draft(index);
  if (is_graph) {
    Draw::run(index, [&](Draw& draw) { grow_graph(draft, draw, *generator, DType::f32, 5); });
  } else {
    draw_single_layer(draft, *generator, {.seed = index, .size = SizeClass::tiny});
  }
  Case made = draft.finish(Operator::Listing::file);
  made.id = std::to_string(index);
  made.suite = is_graph ? "graph" : "layer";
  made.op = generator->op;
  made.dtype = DType::f32;
  return made;
}

void check_small_cases(const std::string& spec, const std::string& work, int64_t count, const std::string& out) {
  const auto next = [&, index = uint64_t{0}]() mutable {
    return PendingCase{work, [&, own = index++] { return std::make_unique<ExpectedCase>(small_case(work, own)); }};
  };
  CasePlan plan({{next, count}});
  Runner runner({.runtimes = {RuntimeSource::of_spec(spec)}});
  Recorder recorder(out, {}, runner);
  // What shrinking costs depends on the backend's bugs, so a failed case is left out, and only its time counts.
  const auto collect = [&](Checked checked) {
    if (!checked.expected_case) recorder.record(std::move(checked));
  };
  runner.run(plan, collect, [] { return false; });
  recorder.finish(true);
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw assay::BadInput("usage: assay-throughput SPEC OPERATOR|graphs CASES OUT");
    assay::check_small_cases(argv[1], argv[2], std::stoll(argv[3]), argv[4]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "assay-throughput: " << error.what() << '\n';
    return 2;
  }
}
