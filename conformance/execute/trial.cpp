#include "conformance/execute/trial.h"

#include <algorithm>

#include "backends/worker/remote_runtime.h"
#include "conformance/execute/refused_graph.h"
#include "conformance/execute/repeatability.h"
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

Verdict claimed_then_failed(const std::string& message) {
  Verdict verdict = Verdict::failed(Failure::claimed_then_failed, message);
  verdict.message = message;
  return verdict;
}

// For the exception in flight.
Verdict verdict_on_error(bool while_preparing) {
  const std::string stage(name_of(while_preparing ? reports::Phase::prepare : reports::Phase::run));
  try {
    throw;
  } catch (const WorkerLost&) {
    throw;
  } catch (const BadKernel&) {
    throw;
  } catch (const WorkerCrashed& error) {
    return {.status = Status::crash, .reason = stage, .detail = error.what(), .message = error.signature()};
  } catch (const WorkerTimedOut& error) {
    return {.status = Status::timeout, .reason = stage, .detail = error.what()};
  } catch (const MemoryFault& error) {
    return Verdict::failed(failure_of(error.kind()), error.what());
  } catch (const HarnessError& error) {
    return {.status = Status::inconclusive, .reason = error.what()};
  } catch (const DeclinedAtRun& error) {
    return unsupported(error.why(), error.what());
  } catch (const Unsupported& error) {
    return while_preparing ? unsupported(error.why(), error.what()) : claimed_then_failed(error.what());
  } catch (const InvalidGraph& error) {
    return while_preparing ? unsupported(Why::other, error.what()) : claimed_then_failed(error.what());
  } catch (const std::exception& error) {
    return claimed_then_failed(error.what());
  }
}

// Whether two data sets agree in all that decides a shape.
bool agree_in_shapes(const ExpectedCase& expected_case, size_t a, size_t b) {
  if (a == b || expected_case.source().is_encoded) return a == b;
  const Tensors& first = expected_case.source().data[a].inputs;
  const Tensors& second = expected_case.source().data[b].inputs;
  const Graph* graph = expected_case.graph(a);
  const std::vector<LayerId> layers = graph != nullptr ? graph->inputs() : std::vector<LayerId>();
  for (size_t i = 0; i < first.size(); ++i) {
    const bool decides_shape = graph != nullptr && graph->tensor({layers[i], 0}).value.has_value();
    if (decides_shape ? first[i] != second[i] : first[i].type() != second[i].type()) return false;
  }
  return true;
}

class Attempt {
 public:
  Attempt(const ExpectedCase& expected_case, Target& target)
      : expected_case_(expected_case), data_(expected_case.source().data), target_(target) {}

  // Every data set in turn, and at least two runs. After a change of shape the first comes again, so that the model
  // meets a change in both directions.
  Trial run_all() && {
    size_t runs = std::max<size_t>(2, data_.size());
    for (size_t run = 0; run < runs; ++run) {
      const size_t set = run % data_.size();
      const bool changes_shape = run > 0 && !agree_in_shapes(expected_case_, trial_.set, set);
      // A rewritten model holds only for the shapes that it was made for.
      if (changes_shape && (!target_.info.takes_any_shape || trial_.sent_model.rewritten) && !release()) break;
      const bool is_reused = model_ != nullptr;
      if (is_reused && changes_shape) runs = data_.size() + 1;
      const std::byte poison = poisons[run % poisons.size()];
      Verdict verdict = run_once(set, poison);
      const bool may_be_stale = changes_shape ? verdict.status == Status::fail : verdict.failed_with(Failure::value);
      if (is_reused && may_be_stale) blame_earlier_run(verdict, set, poison, changes_shape);
      add(verdict);
      if (reports::is_failure(verdict.status) || verdict.status == Status::unsupported) break;
    }
    if (!reports::is_failure(trial_.verdict.status)) release();
    if (too_wide_ && !has_passed_ && trial_.verdict.status == Status::pass) trial_.verdict.combine(*too_wide_);
    return std::move(trial_);
  }

 private:
  // Returns whether the worker has survived it.
  bool release() {
    model_.reset();
    try {
      throw_if_release_failed(*target_.runtime);
      return true;
    } catch (const std::exception&) {
      trial_.verdict = verdict_on_error(false);
      trial_.verdict.detail = "when its model was released: " + trial_.verdict.detail;
      return false;
    }
  }

  // How wide a measured budget is depends on the inputs. Of those that Assay drew, one set that proves the model is
  // enough, as long as the others stay within their budgets.
  void add(const Verdict& verdict) {
    has_passed_ = has_passed_ || verdict.status == Status::pass;
    if (verdict.status == Status::inconclusive && verdict.has_measured_budget && verdict.budget_used <= 1 &&
        expected_case_.source().has_guessed_inputs) {
      too_wide_ = verdict;
    } else {
      trial_.verdict.combine(verdict);
    }
  }

  Verdict run_once(size_t set, std::byte poison) {
    Tensors& outputs = trial_.outputs = {};
    Strings encoded;
    trial_.set = set;
    try {
      if (!model_) prepare(set);
      if (expected_case_.source().is_encoded) {
        encoded = model_->run_encoded(data_[set].encoded_inputs);
      } else {
        outputs = model_->run(data_[set].inputs, poison);
      }
    } catch (const HarnessError& error) {
      const auto mismatch =
          error.output_types() ? expected_case_.judge_types(set, *error.output_types()) : std::nullopt;
      return mismatch.value_or(verdict_on_error(false));
    } catch (const std::exception&) {
      return verdict_on_error(model_ == nullptr);
    }
    if (expected_case_.source().is_encoded) return expected_case_.judge_encoded(set, encoded);
    if (repeatability_.applies()) return repeatability_.judge(set, outputs, poison);
    Verdict verdict =
        expected_case_.judge(set, outputs, target_.info.poisons_outputs ? std::optional(poison) : std::nullopt,
                             find_lower_precision(target_.spec.precision));
    if (target_.is_strict && verdict.arithmetic != reports::Grade::standard && verdict.status != Status::fail) {
      verdict.fail(Failure::imprecise, verdict.detail);
    }
    // Long sums in 16 bits could account for any error, so a kernel that needs that excuse is of no use.
    if (expected_case_.source().suite == reports::kernel_suite && verdict.status == Status::inconclusive &&
        verdict.arithmetic != reports::Grade::standard) {
      verdict.fail(Failure::value, text("{}; only sums in 16 bits at their worst could be so far off", verdict.detail));
    }
    return verdict;
  }

  void prepare(size_t set) {
    trial_.sent_model = model_to_send(expected_case_, set, target_);
    const std::shared_ptr<const std::string> bytes = trial_.sent_model.bytes(expected_case_.source());
    model_ = target_.switches_off.empty()
                 ? target_.runtime->prepare(*bytes, data_[set].inputs)
                 : target_.runtime->prepare_without(target_.switches_off, *bytes, data_[set].inputs);
    trial_.implementations = model_->implementations();
  }

  void blame_earlier_run(Verdict& verdict, size_t set, std::byte poison, bool changes_shape) {
    model_.reset();
    Tensors wrong = std::move(trial_.outputs);
    const Status afresh = run_once(set, poison).status;
    trial_.outputs = std::move(wrong);
    if (afresh != Status::pass && afresh != Status::convention) return;
    verdict.message.clear();
    verdict.fail(Failure::unstable, text("right on a freshly prepared model, but after an earlier run {}{}",
                                         changes_shape ? "at another shape " : "", verdict.detail));
  }

  const ExpectedCase& expected_case_;
  const std::vector<DataSet>& data_;
  Target& target_;
  std::unique_ptr<PreparedModel> model_;
  Repeatability repeatability_{expected_case_};
  Trial trial_;
  bool has_passed_ = false;
  std::optional<Verdict> too_wide_;
};

// A type is refused for a tensor, never for the way in which nodes are joined.
bool is_refusal_of_graph(const Verdict& verdict) {
  return verdict.status == Status::unsupported && verdict.why != name_of(Why::dtype);
}

Verdict try_invalid_case(const ExpectedCase& expected_case, Target& target) {
  // Sent as it is, it might be refused for its opset alone.
  if (target.spec.opset) return unsupported(Why::op, "an invalid case cannot be rewritten at another opset");
  const bool is_builtin = target.spec.kind != BackendSpec::Kind::outside;
  bool is_prepared = false;
  try {
    Verdict verdict =
        offer_invalid(expected_case.source(), *expected_case.due_refusal(), *target.runtime, is_builtin, is_prepared);
    throw_if_release_failed(*target.runtime);
    return verdict;
  } catch (const std::exception&) {
    Verdict verdict = verdict_on_error(!is_prepared);
    verdict.detail =
        text("it should have refused: {}\n{}", expected_case.due_refusal()->violation.message, verdict.detail);
    return verdict;
  }
}

Trial try_valid_case(const ExpectedCase& expected_case, Target& target) {
  if (expected_case.source().is_encoded && !target.info.takes_encoded_values) {
    return {
        unsupported(Why::dtype, "its worker takes only dense tensors of numbers: " + expected_case.why_no_oracle())};
  }
  Trial trial = Attempt(expected_case, target).run_all();
  if (is_refusal_of_graph(trial.verdict) && accepts_each_node(expected_case, target)) {
    trial.verdict =
        claimed_then_failed("each node is accepted alone, but their graph is refused: " + trial.verdict.reason);
    return trial;
  }
  if (trial.verdict.status == Status::fail) {  // A crash or a timeout has said this already.
    const std::string printed = printed_by(*target.runtime);
    if (!printed.empty()) trial.verdict.detail += "\nthe backend printed:\n" + printed;
  }
  // A right kernel may well take a simulator that long. An endless loop shows on a real device.
  if (trial.verdict.status == Status::timeout && target.info.is_simulator) {
    trial.verdict = {.status = Status::inconclusive, .reason = "the simulation did not end within --timeout"};
  }
  if (target.spec.kind == BackendSpec::Kind::reference && !reports::is_failure(trial.verdict.status)) {
    trial.verdict = expected_case.check_stored_outputs().value_or(trial.verdict);
  }
  return trial;
}

}  // namespace

Trial try_case(const ExpectedCase& expected_case, Target& target) {
  const Case& tried = expected_case.source();
  if (tried.unreadable) {
    return {{.status = Status::inconclusive, .reason = *tried.unreadable, .is_bad_input = tried.is_bad_input}};
  }
  for (const Case& earlier : tried.earlier) try_case(ExpectedCase(earlier), target);
  if (expected_case.due_refusal()) return {try_invalid_case(expected_case, target)};
  Trial trial = try_valid_case(expected_case, target);
  trial.verdict = expected_case.unless_doubted(trial.verdict);
  return trial;
}

}  // namespace assay
