#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "backends/worker/tests/fixtures.h"
#include "engine/base/file.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using namespace std::chrono_literals;

std::string unruly_command() {
  return text("exec '{}'", (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "unruly-worker").string());
}

std::unique_ptr<Runtime> start_unruly(std::chrono::milliseconds deadline = 1min) {
  return start("exec:" + unruly_command(), deadline);
}

Ints ask(Runtime& runtime, std::string_view word) { return run_once(runtime, word).at(0).integers(); }
bool works(Runtime& runtime) { return ask(runtime, "echo") == Ints{0xA5}; }

// Orphans become this process's children, so that it can wait for them.
void adopt_orphans() { ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0); }

bool gets_killed(int64_t child) {
  int status = 0;
  alarm(60);  // A survivor fails the test in place of hanging it.
  const bool reaped = waitpid(static_cast<pid_t>(child), &status, 0) == child;
  alarm(0);
  return reaped && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

TEST(Worker, RunsAModelOnABuiltInBackend) {
  const auto runtime = start("reference");
  EXPECT_EQ(runtime->info().name, "reference");
  const Tensor x = Tensor::of_reals({DType::f32, {2}}, {-1, 2});
  EXPECT_THAT(run_once(*runtime, unary_model("Relu", x.type()), {x}).at(0).reals(), ElementsAre(0, 2));
  EXPECT_THROW(run_once(*runtime, unary_model("NoSuchOperator", x.type()), {x}), Unsupported);
  EXPECT_THROW(run_once(*runtime, unary_model("Add", x.type()), {x}), InvalidGraph);
}

TEST(Worker, HoldsSeveralModelsAndMovesLargeTensors) {
  const auto runtime = start_unruly();
  EXPECT_THAT(runtime->info().native_ops, ElementsAre("ai.assay.Stack"));
  EXPECT_EQ(runtime->info().description.at("version"), "7");
  const auto first = runtime->prepare("first", {});
  EXPECT_THAT(runtime->prepare("second", {})->implementations(), ElementsAre("second"));

  Tensors large{Tensor({DType::f32, {1 << 20}})};
  large[0].set_real((1 << 20) - 1, 5);
  EXPECT_EQ(first->run(large, std::byte{9}), (Tensors{large[0], Tensor::list({9})}));
}

TEST(Worker, OutlivesErrorsAndPrinting) {
  const auto runtime = start_unruly();
  const Ints before = ask(*runtime, "pid");
  EXPECT_ERROR(Unsupported, runtime->prepare("now:unsupported", {}), "no f16");
  EXPECT_ERROR(DeviceError, ask(*runtime, "bug"), "a bug");
  EXPECT_THAT(ask(*runtime, "print"), ElementsAre(0xA5));
  EXPECT_EQ(ask(*runtime, "pid"), before);
}

TEST(Worker, ACrashCostsOneCase) {
  const std::vector<std::pair<std::string, std::string>> crashes{
      {"crash", "killed by SIGSEGV (Segmentation fault); it last printed:\nlast words \uFFFD"},
      {"now:crash", "SIGSEGV"},
      {"crash-leaving-a-child", "SIGSEGV"},
      {"exit", "exited with status 3"},
      {"garbage", "sent bytes that are no frame: \"oops\""},
      {"huge", "past the limit"},
  };
  const auto runtime = start_unruly();
  for (const auto& crash : crashes) {
    EXPECT_ERROR(WorkerCrashed, ask(*runtime, crash.first), crash.second);
    EXPECT_TRUE(works(*runtime)) << crash.first;
  }
  ask(*runtime, "crash-in-release");
  EXPECT_THROW(throw_if_release_failed(*runtime), WorkerCrashed);
  EXPECT_TRUE(works(*runtime));
}

TEST(Worker, AModelOutlivesItsWorker) {
  const auto runtime = start_unruly();
  const auto old = runtime->prepare("echo", {});
  EXPECT_THROW(ask(*runtime, "crash"), WorkerCrashed);
  EXPECT_EQ(old->run({}, std::byte{9}), Tensors{Tensor::list({9})});
}

TEST(Worker, AReplyPastOurLimitsIsNoCrashAndKeepsItsShapes) {
  const auto runtime = start_unruly();
  const std::vector<std::pair<std::string, Shape>> replies{{"huge-empty", {0, int64_t{1} << 40, int64_t{1} << 40}},
                                                           {"huge-payload", {int64_t{1} << 40}}};
  for (const auto& [word, shape] : replies) {
    try {
      ask(*runtime, word);
      ADD_FAILURE() << word;
    } catch (const HarnessError& error) {
      EXPECT_THAT(error.output_types().value(), ElementsAre(TensorType{DType::u8, shape}));
    }
    EXPECT_TRUE(works(*runtime));
  }
}

TEST(Worker, OneThatDoesNotAnnounceEncodedValuesDeclinesThem) {
  const auto runtime = start_unruly();
  EXPECT_TRUE(runtime->info().poisons_outputs);
  EXPECT_ERROR(DeclinedAtRun, runtime->prepare("echo", {})->run_encoded({}), "only dense tensors");
}

TEST(Worker, OneThatIsBrokenFromItsStartIsFoundOutByAnothersModel) {
  const ScratchFolder folder;
  const std::string spec =
      text("exec:mkdir '{}/once' || export NO_DEVICE=1; {}", folder.path.string(), unruly_command());
  const WorkerOptions shared{.deadline = 1min};
  const auto first = start_worker(BackendSpec::parse(spec), shared);
  const auto second = start_worker(BackendSpec::parse(spec), shared);
  EXPECT_TRUE(works(*first));
  EXPECT_ERROR(WorkerLost, second->prepare("other", {}), "in new workers too");
}

TEST(Worker, RefusalsThatNothingVouchedForEndTheRunOnceTheWorkerProvesBroken) {
  const ScratchFolder folder;
  const std::string spec =
      text("exec:mkdir '{}/once' && export NO_DEVICE=1; {}", folder.path.string(), unruly_command());
  const WorkerOptions shared{.deadline = 1min};
  const auto first = start_worker(BackendSpec::parse(spec), shared);
  const auto second = start_worker(BackendSpec::parse(spec), shared);
  EXPECT_THROW(first->prepare("echo", {}), Unsupported);
  EXPECT_TRUE(works(*second));
  EXPECT_ERROR(WorkerLost, first->prepare("echo", {}), "earlier refusals prove nothing");
}

TEST(Worker, OneThatIsKilledWhileItStartsIsStartedAgain) {
  const ScratchFolder folder;
  EXPECT_TRUE(works(*start(text("exec:mkdir '{}/once' && kill -9 $$; {}", folder.path.string(), unruly_command()))));
}

TEST(Worker, AHangCostsOneCaseAndKillsTheGroup) {
  adopt_orphans();
  const auto runtime = start_unruly(1s);
  const int64_t grandchild = ask(*runtime, "child").at(1);
  EXPECT_ERROR(WorkerTimedOut, ask(*runtime, "hang"), "gave no answer in 1 s; it last printed:\nstuck here");
  EXPECT_TRUE(gets_killed(grandchild));
  EXPECT_ERROR(WorkerTimedOut, ask(*runtime, "print-for-ever"), "again");
  EXPECT_ERROR(WorkerTimedOut, ask(*runtime, "stop"), "stopped by a signal");
  EXPECT_TRUE(works(*runtime));
}

TEST(Worker, StartingHasItsOwnDeadline) { EXPECT_NO_THROW(start("exec:sleep 0.2; " + unruly_command(), 1ms)); }

TEST(Worker, ADeadWorkerRaisesNoSigpipeAndFailsNoLaterCase) {
  const auto runtime = start_unruly();
  const auto kill_worker = [&] {
    const auto worker = static_cast<pid_t>(ask(*runtime, "pid").at(0));
    siginfo_t ending{};
    kill(worker, SIGKILL);
    waitid(P_PID, worker, &ending, WEXITED | WNOWAIT);
  };
  const auto model = runtime->prepare("echo", {});
  kill_worker();
  EXPECT_EQ(model->run({}, std::byte{9}), Tensors{Tensor::list({9})});
  kill_worker();
  EXPECT_TRUE(works(*runtime));
}

TEST(Worker, SaysWhyItCannotStart) {
  EXPECT_ERROR(BadInput, start("exec:echo no board >&2; exit 9"), "status 9; it last printed:\nno board");
  EXPECT_ERROR(BadInput, start("exec:echo Welcome; cat"), "no frame: \"Welcome");
  EXPECT_ERROR(BadInput, start("exec:cat"), "cannot start");
}

TEST(Worker, OneThatCannotStartAgainIsLostAndNoCaseIsBlamed) {
  const ScratchFolder folder;
  const auto runtime = start(text("exec:mkdir '{}/once' && {}", folder.path.string(), unruly_command()));
  EXPECT_ERROR(WorkerLost, ask(*runtime, "exit"), "cannot start again");
  EXPECT_THROW(ask(*runtime, "echo"), WorkerLost);
}

TEST(Worker, GetsItsEnvironmentUnlessTheUserHasSetIt) {
  setenv("OMP_WAIT_POLICY", "active", 1);
  unsetenv("POCL_SIGFPE_HANDLER");
  EXPECT_ERROR(BadInput, start("exec:echo $OMP_WAIT_POLICY $POCL_SIGFPE_HANDLER >&2"), "\nactive 0");
  unsetenv("OMP_WAIT_POLICY");
}

TEST(Worker, HasItsOwnGroupAndNoneOfOurDescriptors) {
  const auto first = start_unruly();
  const std::ifstream inheritable("/dev/null");
  const auto second = start_unruly();
  EXPECT_THAT(ask(*second, "descriptors"), ElementsAre(6));  // The standard three, the protocol's two, the listing.
  EXPECT_NE(ask(*second, "pid").at(1), getpgrp());
  EXPECT_NE(ask(*second, "pid").at(1), ask(*first, "pid").at(1));
}

TEST(Worker, OutlivesTheThreadThatStartedIt) {
  std::unique_ptr<Runtime> runtime;
  Ints before;
  std::thread([&] {
    runtime = start_unruly();
    before = ask(*runtime, "pid");
  }).join();
  EXPECT_EQ(ask(*runtime, "pid"), before);
}

// Records the ids of a worker and its child, and is killed while that worker hangs.
void die_during_a_hang(const std::filesystem::path& record) {
  const auto runtime = start_unruly();
  write_file(record, serialize_tensor(run_once(*runtime, "child").at(0), "ids"));
  const auto model = runtime->prepare("hang", {});
  std::signal(SIGALRM, [](int) { kill(getpid(), SIGKILL); });
  alarm(1);
  model->run({}, {});
}

TEST(WorkerDeathTest, AHungWorkerGoesWithItsParent) {
  adopt_orphans();
  const ScratchFolder folder;
  ASSERT_EXIT(die_during_a_hang(folder.path / "ids.pb"), ::testing::KilledBySignal(SIGKILL), "");
  for (const int64_t id : load_tensor(folder.path / "ids.pb").integers()) EXPECT_TRUE(gets_killed(id));
}

}  // namespace
}  // namespace assay
