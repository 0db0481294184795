// A check as a library call.
#include "conformance/runner/check.h"

#include <csignal>
#include <future>
#include <latch>
#include <thread>

#include "backends/worker/launch.h"
#include "conformance/audit/planted.h"
#include "conformance/tests/fixtures.h"
#include "reports/wording.h"

namespace assay {
namespace {

CheckOptions few_cases_of(const std::string& op) {
  return {.selection = {.cases = 12, .suites = {Suite::layer}, .ops = {op}, .dtypes = {DType::f32}}};
}

RuntimeSource wrong_tanh() {
  const auto fault = std::ranges::find(audit::obvious_faults(), "always-wrong/Tanh", &audit::Fault::name);
  return RuntimeSource::in_process("mine", [fault] { return audit::open_planted(*fault); });
}

std::string shell_word_for(const std::string& program) {
  return reports::shell_word((shared_folder() / "../../bin" / program).string());
}

TEST(Check, ACallersRuntimeYieldsAFindingAndItsReproWithoutAFolder) {
  std::map<std::string, Case> repros;
  const auto keep = [&](const reports::Finding& finding, const Case& repro) { repros[finding.id] = repro; };
  CheckOptions options = few_cases_of("tanh");
  options.jobs = 2;
  const reports::Report report = check(options, {wrong_tanh(), RuntimeSource::of_spec("reference")}, {.repro = keep});

  EXPECT_TRUE(report.complete);
  EXPECT_EQ(report.find_backend("reference")->summary[Status::pass], 12);
  ASSERT_EQ(report.findings.size(), 1);
  const reports::Finding& finding = report.findings[0];
  EXPECT_EQ(finding.backend, "mine");
  EXPECT_EQ(finding.reason, "value");
  EXPECT_EQ(finding.repro, "");
  Target target({}, wrong_tanh().open());
  EXPECT_EQ(try_case(ExpectedCase(repros.at(finding.id)), target).verdict.status, Status::fail);
}

TEST(Check, ItPrintsNothingAndLeavesSignalsAlone) {
  // Its first worker is killed as it starts, which is worth a warning.
  const std::string once = testing::TempDir() + text("assay-check-{}", getpid());
  const RuntimeSource disturbed = RuntimeSource::of_spec(
      text("exec:mkdir {} && kill -9 $$; {} reference", reports::shell_word(once), shell_word_for("assay-worker")));
  const auto handler = [] {
    struct sigaction action{};
    sigaction(SIGINT, nullptr, &action);
    return action.sa_handler;
  };
  const auto before = handler();
  Strings notes;

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const reports::Report report = check(few_cases_of("Tanh"), {wrong_tanh(), disturbed},
                                       {.note = [&](const std::string& note) { notes.push_back(note); }});
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  std::filesystem::remove(once);
  EXPECT_EQ(report.findings.size(), 1);
  EXPECT_THAT(notes, testing::ElementsAre(testing::HasSubstr("a signal killed a worker")));
  EXPECT_EQ(handler(), before);
}

// The reference, which insists on one limit in every thread that uses it.
class LimitWitness final : public Runtime {
 public:
  explicit LimitWitness(int64_t nodes) : nodes_(nodes) { EXPECT_EQ(limit_of(Limit::nodes), nodes_); }

  RuntimeInfo info() const override { return reference_->info(); }
  std::unique_ptr<PreparedModel> prepare(std::string_view model, std::span<const Tensor> inputs) override {
    EXPECT_EQ(limit_of(Limit::nodes), nodes_);
    return reference_->prepare(model, inputs);
  }

 private:
  int64_t nodes_;
  std::unique_ptr<Runtime> reference_ = open_runtime(BackendSpec::parse("reference"));
};

TEST(Check, TwoCallsAtOnceEachHaveTheirOwnLimitsAndStop) {
  adopt_worker_environment();
  std::latch both_started(2);
  const auto run = [&](int64_t nodes, bool is_stopped) {
    CheckOptions options = few_cases_of("Relu");
    options.jobs = 2;
    options.limits.set(Limit::nodes, nodes);
    std::stop_source stop;
    const auto started = [&](const CheckStart& /*start*/) {
      if (is_stopped) stop.request_stop();
      both_started.arrive_and_wait();
    };
    const RuntimeSource witness =
        RuntimeSource::in_process("witness", [=] { return std::make_unique<LimitWitness>(nodes); });
    return check(options, {RuntimeSource::of_spec("reference"), witness}, {.started = started}, stop.get_token());
  };
  std::future<reports::Report> stopped = std::async(std::launch::async, run, 50, true);
  const reports::Report whole = run(70, false);

  EXPECT_FALSE(stopped.get().complete);
  EXPECT_TRUE(whole.complete);
  for (const reports::BackendReport& backend : whole.backends) EXPECT_EQ(backend.summary[Status::pass], 12);
  EXPECT_THAT(changed_limits(), testing::IsEmpty());
}

TEST(Check, AStopEndsTheWaitForAWorkerThatHangs) {
  CheckOptions options{.selection = {.cases = 4, .suites = {Suite::layer}, .ops = {"Add", "Relu"}},
                       .timeout = std::chrono::hours(1)};
  const RuntimeSource hanging =
      RuntimeSource::of_spec(text("exec:{} audit --serve always-hangs/Relu", shell_word_for("assay")));
  std::stop_source stop;
  std::jthread stopper;
  const auto checked = [&](const auto&...) {
    if (stopper.joinable()) return;
    stopper = std::jthread([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      stop.request_stop();
    });
  };
  const reports::Report report = check(options, {hanging}, {.checked = checked}, stop.get_token());

  EXPECT_FALSE(report.complete);
  EXPECT_THAT(report.findings, testing::IsEmpty());
  EXPECT_THAT(report.backends.at(0).summary.total(), testing::AllOf(testing::Ge(1), testing::Lt(8)));
}

TEST(Check, AStopBeforeTheWorkersStartGivesAnEmptyReport) {
  std::stop_source stop;
  stop.request_stop();
  const reports::Report report =
      check(few_cases_of("Relu"), {RuntimeSource::of_spec("reference")}, {}, stop.get_token());
  EXPECT_FALSE(report.complete);
  EXPECT_THAT(report.backends, testing::IsEmpty());
}

TEST(Check, OptionsThatMakeNoSenseAreBadInput) {
  EXPECT_THROW(check(few_cases_of("Tahn"), {wrong_tanh()}), BadInput);
  EXPECT_THROW(check({.shard = {3, 2}}, {wrong_tanh()}), BadInput);
  EXPECT_THROW(check({.resume = true}, {wrong_tanh()}), BadInput);
  EXPECT_THROW(check({}, {wrong_tanh(), wrong_tanh()}), BadInput);
}

}  // namespace
}  // namespace assay
