#include "conformance/trial/trial.h"

#include <algorithm>

#include "backends/worker/remote_runtime.h"
#include "backends/worker/spec_forms.h"
#include "conformance/trial/refused_graph.h"
#include "conformance/trial/repeatability.h"
#include "engine/backend/custom_host.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Status;
using reports::Verdict;

// The first is NaN in every float type. An integer that happens to equal one differs from the other.
constexpr std::array poisons{std::byte{0xFF}, std::byte{0xA5}};

Verdict unsupported(Why why, std::string reason) {
  return {.status = Status::unsupported, .reason = std::move(reason), .why = std::string(name_of(why))};
}

Failure failure_of(MemoryFault::Kind kind) {
  switch (kind) {
    case MemoryFault::Kind::overrun: return Failure::overrun;
    case MemoryFault::Kind::input_changed: return Failure::input_changed;
    case MemoryFault::Kind::race: return Failure::race;
    case MemoryFault::Kind::uninitialised: break;
  }
  return Failure::uninitialised;
}

// For the exception in flight.
Verdict verdict_on_error(bool while_preparing) {
  const char* stage = while_preparing ? "prepare" : "run";
  try {
    throw;
  } catch (const WorkerLost&) {
    throw;
  } catch (const BadKernel&) {
    throw;
  } catch (const WorkerCrashed& error) {
    return {.status = Status::crash, .reason = stage, .detail = error.what()};
  } catch (const WorkerTimedOut& error) {
    return {.status = Status::timeout, .reason = stage, .detail = error.what()};
  } catch (const MemoryFault& error) {
    return Verdict::failed(failure_of(error.kind()), error.what());
  } catch (const Unsupported& error) {
    return while_preparing ? unsupported(error.why(), error.what())
                           : Verdict::failed(Failure::claimed_then_failed, error.what());
  } catch (const InvalidGraph& error) {
    return while_preparing ? unsupported(Why::other, error.what())
                           : Verdict::failed(Failure::claimed_then_failed, error.what());
  } catch (const std::exception& error) {
    return Verdict::failed(Failure::claimed_then_failed, error.what());
  }
}

// Whether one prepared model serves both data sets.
bool agree_in_shapes(const Judge& judge, size_t a, size_t b) {
  const Tensors& first = judge.judged().data[a].inputs;
  const Tensors& second = judge.judged().data[b].inputs;
  const Graph* graph = judge.graph(a);
  const std::vector<LayerId> layers = graph != nullptr ? graph->inputs() : std::vector<LayerId>();
  for (size_t i = 0; i < first.size(); ++i) {
    const bool decides_shape = graph != nullptr && graph->tensor({layers[i], 0}).value.has_value();
    if (decides_shape ? first[i] != second[i] : first[i].type() != second[i].type()) return false;
  }
  return true;
}

// A failure outweighs all else, and a pass nothing.
void combine(Verdict& total, const Verdict& next) {
  const double most_used = std::max(total.budget_used, next.budget_used);
  const double widest = std::max(total.median_tolerance, next.median_tolerance);
  const bool is_decisive = reports::is_failure(next.status) || next.status == Status::unsupported;
  if (total.status == Status::pass || is_decisive || next.status == Status::convention) total = next;
  total.budget_used = most_used;
  total.median_tolerance = widest;
}

class Attempt {
 public:
  Attempt(const Judge& judge, Target& target) : judge_(judge), data_(judge.judged().data), target_(target) {}

  Trial run_all() && {
    const size_t runs = std::max<size_t>(2, data_.size());
    for (size_t run = 0; run < runs; ++run) {
      const size_t set = std::min(run, data_.size() - 1);
      if (run > 0 && set > 0 && !agree_in_shapes(judge_, set - 1, set)) model_.reset();
      const bool is_reused = model_ != nullptr;
      const std::byte poison = poisons[run % poisons.size()];
      Verdict verdict = run_once(set, poison);
      if (is_reused && verdict.failed_with(Failure::value)) blame_earlier_run(verdict, set, poison);
      combine(trial_.verdict, verdict);
      if (reports::is_failure(verdict.status) || verdict.status == Status::unsupported) break;
    }
    return std::move(trial_);
  }

 private:
  Verdict run_once(size_t set, std::byte poison) {
    Tensors& outputs = trial_.outputs = {};
    trial_.set = set;
    try {
      if (!model_) prepare(set);
      outputs = model_->run(data_[set].inputs, poison);
    } catch (const std::exception&) {
      return verdict_on_error(model_ == nullptr);
    }
    if (repeatability_.applies()) return repeatability_.judge(set, outputs, poison);
    return judge_.judge(set, outputs, poison, find_lower_precision(target_.spec.precision));
  }

  void prepare(size_t set) {
    trial_.delivery = deliver(judge_, set, target_);
    const std::optional<std::string>& rewritten = trial_.delivery.rewritten;
    model_ = target_.runtime->prepare(rewritten ? *rewritten : judge_.judged().onnx, data_[set].inputs);
    trial_.implementations = model_->implementations();
  }

  void blame_earlier_run(Verdict& verdict, size_t set, std::byte poison) {
    model_.reset();
    if (run_once(set, poison).status != Status::pass) return;
    verdict.fail(Failure::unstable, "right on a freshly prepared model, but after an earlier run " + verdict.detail);
  }

  const Judge& judge_;
  const std::vector<DataSet>& data_;
  Target& target_;
  std::unique_ptr<PreparedModel> model_;
  Repeatability repeatability_{judge_};
  Trial trial_;
};

// A type is refused for a tensor, never for the way in which nodes are joined.
bool is_refusal_of_graph(const Verdict& verdict) {
  return verdict.status == Status::unsupported && verdict.why != name_of(Why::dtype);
}

Verdict try_invalid_case(const Judge& judge, Target& target) {
  // Sent as it is, it might be refused for its opset alone.
  if (target.spec.opset) return unsupported(Why::op, "an invalid case cannot be rewritten at another opset");
  const bool is_builtin = find_spec_form(target.spec.name) == nullptr;
  bool is_prepared = false;
  try {
    return offer_invalid(judge.judged(), *judge.due_refusal(), *target.runtime, is_builtin, is_prepared);
  } catch (const std::exception&) {
    Verdict verdict = verdict_on_error(!is_prepared);
    verdict.detail = text("it should have refused: {}\n{}", judge.due_refusal()->violation.message, verdict.detail);
    return verdict;
  }
}

}  // namespace

Trial try_case(const Judge& judge, Target& target) {
  if (const std::optional<Refusal>& refusal = judge.judged().unreadable)
    return {unsupported(refusal->why, refusal->reason)};
  for (const Case& earlier : judge.judged().earlier) try_case(Judge(earlier), target);
  if (judge.due_refusal()) return {try_invalid_case(judge, target)};
  Trial trial = Attempt(judge, target).run_all();
  if (is_refusal_of_graph(trial.verdict) && accepts_each_node(judge, target)) {
    trial.verdict = Verdict::failed(Failure::claimed_then_failed,
                                    "each node is accepted alone, but their graph is refused: " + trial.verdict.reason);
    return trial;
  }
  if (trial.verdict.status == Status::fail) {  // A crash or a timeout has said this already.
    const std::string printed = printed_by(*target.runtime);
    if (!printed.empty()) trial.verdict.detail += "\nthe backend printed:\n" + printed;
  }
  // A right kernel may well take a simulator that long. An endless loop shows on a real device.
  if (trial.verdict.status == Status::timeout && target.info.description["device"] == "Oclgrind Simulator") {
    trial.verdict = {.status = Status::inconclusive, .reason = "the simulation did not end within --timeout"};
  }
  if (target.spec.name == "reference" && !reports::is_failure(trial.verdict.status)) {
    trial.verdict = judge.check_stored_outputs().value_or(trial.verdict);
  }
  return trial;
}

}  // namespace assay
