#include "conformance/command/check.h"

#include "conformance/command/conclusion.h"
#include "conformance/command/interruption.h"
#include "conformance/command/layer_digest.h"
#include "conformance/command/layer_watch.h"
#include "conformance/command/progress.h"
#include "conformance/command/summary.h"
#include "conformance/command/support_table.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/check.h"
#include "conformance/runner/layer_setup.h"
#include "conformance/runner/output_folder.h"
#include "reports/wording.h"

namespace assay {
namespace {

void say_result(const reports::Result& result) {
  const reports::Verdict& verdict = result.verdict;
  say(reports::one_line(text("{} on {}: {}{}{}", result.case_id, result.backend, name_of(verdict.status),
                             verdict.reason.empty() ? "" : ", ", verdict.reason)));
  if (verdict.status == reports::Status::pass && !verdict.detail.empty()) say("  " + reports::one_line(verdict.detail));
  if (verdict.median_tolerance > 0) {
    say(text("  the largest error is {:.2g} of its budget; the median tolerance is {:.2g}", verdict.budget_used,
             verdict.median_tolerance));
  }
}

// What the command prints while a check runs, and after it.
class CheckPrinter {
 public:
  explicit CheckPrinter(const CheckOptions& options) : options_(options) {}

  void start(const CheckStart& start) {
    out_ = start.out.value_or("");
    is_single_ = start.cases == 1;
    resumed_cases_ = start.resumed_cases;
    started_at_ = std::chrono::steady_clock::now();
    progress_.emplace(start.cases ? std::optional(*start.cases - start.resumed_cases) : std::nullopt,
                      options_.time ? std::optional(options_.time->count()) : std::nullopt);
  }

  void see_resumed(const reports::Result& result) { digest_.add(result); }

  void see(std::span<const reports::Result> results, const reports::Report& /*report*/) {
    for (const reports::Result& result : results) {
      if (has_layer_file_) watch_.see(result);
      if (is_single_) say_result(result);
      digest_.add(result);
    }
    if (results[0].verdict.is_bad_input) note(results[0].verdict.reason);
  }

  void see_progress(const CheckProgress& now) {
    if (!progress_ || is_single_) return;
    const std::string waiting =
        now.waiting_failures > 0 ? reports::counted(now.waiting_failures, "failure") + " to examine, " : "";
    progress_->show(now.cases - resumed_cases_, waiting + reports::counted(now.findings, "finding"));
  }

  void end_progress() { progress_.reset(); }

  void say_summary(const reports::Report& report) const {
    say_findings(report, out_);
    digest_.say_all();
    if (const Strings remarks = watch_.remarks(); !remarks.empty()) say("\n" + join(remarks, "\n"));
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_at_).count();
    const auto known_count = std::ranges::count_if(report.findings, &reports::Finding::known);
    const int64_t cases = report.backends.front().summary.total();
    say(text("\n{} finding{}{} in {} case{}, seed {}, {:.1f} s. Report: {}", report.findings.size(),
             report.findings.size() == 1 ? "" : "s", known_count > 0 ? text(", {} known,", known_count) : "", cases,
             cases == 1 ? "" : "s", report.seed, seconds, (out_ / page_file).string()));
  }

 private:
  const CheckOptions& options_;
  bool has_layer_file_ = checks_layer_file(options_);
  std::filesystem::path out_;
  bool is_single_ = false;
  int64_t resumed_cases_ = 0;
  std::chrono::steady_clock::time_point started_at_;
  std::optional<Progress> progress_;
  LayerDigest digest_;
  LayerWatch watch_;
};

ExitStatus check_and_print(const CheckArguments& arguments, void (*say_matrix)(const reports::Report&)) {
  const Interruption interruption;
  std::vector<RuntimeSource> runtimes;
  std::ranges::transform(arguments.backends, std::back_inserter(runtimes), RuntimeSource::of_spec);
  const CheckOptions options = options_of(arguments);

  CheckPrinter printer(options);
  const auto finishing = [&] {
    Interruption::acknowledge();
    printer.end_progress();
  };
  const reports::Report report = check(options, runtimes,
                                       {.note = note,
                                        .resumed = std::bind_front(&CheckPrinter::see_resumed, &printer),
                                        .started = std::bind_front(&CheckPrinter::start, &printer),
                                        .checked = std::bind_front(&CheckPrinter::see, &printer),
                                        .finishing = finishing,
                                        .progress = std::bind_front(&CheckPrinter::see_progress, &printer)},
                                       interruption.token());
  if (report.backends.empty()) {
    note("interrupted before the first case");
    return ExitStatus::incomplete;
  }
  say_matrix(report);
  printer.say_summary(report);
  return conclude(report);
}

}  // namespace

ExitStatus check_command(const CheckArguments& arguments) { return check_and_print(arguments, say_operators); }

ExitStatus support_command(CheckArguments arguments) {
  if (arguments.options.paths.empty() && arguments.suites.empty()) arguments.suites = {"layer", "golden"};
  return check_and_print(arguments, say_support);
}

}  // namespace assay
