#include "conformance/command/export.h"

#include "conformance/command/interruption.h"
#include "conformance/command/progress.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/export.h"
#include "reports/wording.h"

namespace assay {
namespace {

// As in a check, but for the invalid suite, whose cases have no outputs.
CheckArguments with_default_suites(const CheckArguments& given) {
  if (!given.options.paths.empty() || !given.suites.empty()) return given;
  CheckArguments arguments = given;
  arguments.suites = {"layer", "graph", "golden"};
  if (given.options.selection.ops.empty()) arguments.suites.emplace_back("pattern");
  return arguments;
}

}  // namespace

ExitStatus export_command(const CheckArguments& arguments, const std::filesystem::path& folder) {
  CheckOptions options = options_of(with_default_suites(arguments));
  options.out.reset();

  const Interruption interruption;
  std::optional<Progress> progress;
  const Observer observer{.note = note,
                          .started = [&](const CheckStart& start) { progress.emplace(start.cases, std::nullopt); },
                          .progress = [&](const CheckProgress& now) { progress->show(now.cases, ""); }};
  const Exported exported = export_cases(options, folder, observer, interruption.token());
  progress.reset();

  for (const auto& [reason, cases] : exported.left_out)
    say(text("Left out {}: {}.", reports::counted(cases, "case"), reason));
  say(text("Wrote {} to {}. Its check_bounds.py shows how to read them.", reports::counted(exported.cases, "case"),
           folder.string()));
  if (interruption.token().stop_requested()) note("interrupted; the folder has only some of the cases");
  return exported.cases > 0 && !interruption.token().stop_requested() ? ExitStatus::clean : ExitStatus::incomplete;
}

}  // namespace assay
