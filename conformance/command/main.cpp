// The one file that includes CLI11, which is slow to compile.
#include <sched.h>
#include <CLI/CLI.hpp>

#include "conformance/command/audit.h"
#include "conformance/command/check.h"
#include "conformance/command/export.h"
#include "conformance/command/known.h"
#include "conformance/command/list.h"
#include "conformance/command/report.h"
#include "conformance/command/run.h"
#include "conformance/command/terminal.h"
#include "engine/base/limits.h"
#include "engine/base/suggestion.h"
#include "engine/base/version.h"
#include "reports/json.h"

namespace assay {
namespace {

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// One value each time, so that a path may follow.
CLI::Option* add_repeatable(CLI::App& command, const std::string& name, Strings& values, const std::string& type,
                            const std::string& help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
}

template <class Seconds>
CLI::Option* add_duration(CLI::App& command, const std::string& name, Seconds& seconds, const std::string& help) {
  const std::map<std::string, double> units{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
  return command.add_option(name, seconds, help)
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->check(CLI::Range(1e-3, 1e8).description(""))
      ->type_name("DURATION");
}

void add_seed(CLI::App& command, uint64_t& seed) {
  command.add_option("--seed", seed, "Decides all that is drawn at random (default 0)")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N");
}

void add_limits(CLI::App& command, Limits& limits) {
  const auto set_all = [&limits](const Strings& assignments) {
    for (const std::string& assignment : assignments) limits.set(assignment);
  };
  command.add_option_function<Strings>("--limit", set_all, "Change one of " + describe_limits())
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("NAME=N");
}

void add_input_options(CLI::App& command, InputChoices& inputs) {
  add_repeatable(command, "--input", inputs.files, "[NAME=]FILE",
                 "A model's input, as .pb or .npy; the rest are drawn");
  add_repeatable(command, "--dim", inputs.dimensions, "SYMBOL=N|LOW:HIGH[:STEP]",
                 "The extent of a symbolic dimension, or its bounds");
  add_repeatable(command, "--range", inputs.ranges, "NAME=LOW:HIGH", "The bounds of a drawn input");
}

void add_selecting_options(CLI::App& command, CheckArguments& arguments) {
  CheckOptions& options = arguments.options;
  const CLI::Validator positive = CLI::Range(int64_t{1}, int64_t{1} << 40).description("");
  CLI::Option* paths =
      command
          .add_option("PATH", options.paths,
                      "ONNX test folders, models or custom-layer XML, in place of the generated suites")
          ->type_name("");
  add_repeatable(command, "--op", options.selection.ops, "NAME", "Only this operator's cases")->delimiter(',');
  add_repeatable(command, "--dtype", arguments.dtypes, "TYPE", "Only cases of this element type, such as f32")
      ->delimiter(',');
  add_repeatable(command, "--suite", arguments.suites, "NAME",
                 "Only this suite: layer, graph, pattern, invalid or golden")
      ->delimiter(',')
      ->excludes(paths);
  add_seed(command, options.selection.seed);
  command
      .add_option("--cases", options.selection.cases,
                  "Cases for each suite and operator, or draws of a model's dimensions")
      ->check(positive)
      ->type_name("N");
  command.add_option("--jobs", options.jobs, "Cases at a time (default: one for each core)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  command.add_option("--shard", arguments.shard, "Run part I of N, counted from 1")->type_name("I/N");
  add_repeatable(command, "--case", options.case_ids, "ID", "Rerun this generated case, such as layer/LSTM/17")
      ->delimiter(',')
      ->excludes(paths);
  add_input_options(command, options.inputs);
  add_limits(command, options.limits);
  command.add_option("--kernel", options.kernel, "Take the model as the reference of one kernel, and sweep its shapes")
      ->type_name("NAME")
      ->needs(paths);
}

void add_check_options(CLI::App& command, CheckArguments& arguments) {
  CheckOptions& options = arguments.options;
  add_selecting_options(command, arguments);
  add_repeatable(command, "--backend", arguments.backends, "SPEC",
                 "What to check (default: every built-in backend); see `assay list backends`");
  add_duration(command, "--time", arguments.seconds, "Go on for this long, such as 10m")->excludes("--cases");
  add_duration(command, "--timeout", arguments.timeout_seconds,
               "For each prepare and each run (default 10s; for a model 5m)");
  command.add_option("--out", options.out, "Where the report goes (default assay-out)")->type_name("DIR");
  command
      .add_option("--known", arguments.known,
                  "Known failures, which do not fail the run: a file from `assay known`, or those that Assay ships for "
                  "a runtime")
      ->allow_extra_args(false)
      ->type_name("FILE|RUNTIME");
  command.add_flag("--no-shipped-known", arguments.no_shipped_known,
                   "Ignore the known failures of the built-in backends");
  add_repeatable(command, "--fail-on", arguments.fail_on, "SEVERITY",
                 "Exit with 1 only for these of wrong, crash, edge, precision, refusal and lax (default: all)")
      ->delimiter(',');
  command.add_flag("--strict", options.is_strict, "Fail results that need a looser grade of arithmetic than standard");
  command.add_flag("--resume", options.resume, "Complete the run that this same command left in --out");
  command.add_flag("--in-process", options.in_process, "Run built-in backends without a worker, for a debugger");
}

void add_layer_options(CLI::App& command, LayerOptions& options) {
  const std::string group = "For a file of custom layers (--dim also takes SYMBOL=LOW:HIGH[:STEP])";
  command.add_option("--reference", options.reference, "A model of standard operators that computes the layer")
      ->type_name("MODEL.onnx")
      ->group(group);
  add_repeatable(command, "--layer", options.layers, "NAME", "Only this layer")->group(group);
  add_repeatable(command, "--param", options.parameters, "NAME=VALUE", "A parameter: a number, a list or text")
      ->group(group);
  add_repeatable(command, "--shape", options.shapes, "TENSOR=[TYPE:]EXTENTS",
                 "Without a reference, as in output0=B,F*4,Y/2,X/2")
      ->group(group);
  command.add_flag("--zeroed", options.is_zeroed, "The kernel adds to outputs that start as zeros")->group(group);
}

void add_check(CLI::App& app, CheckArguments& arguments, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("check", "Check backends against the oracle");
  add_check_options(command, arguments);
  add_layer_options(command, arguments.options.layer);
  command.footer(
      "Examples:\n"
      "  assay check --backend onnxruntime --op LSTM --time 1m\n"
      "  assay check assay-out/findings/lstm-7f3a21 --backend python:mine.py\n\n"
      "Exit status: 0 nothing new failed, 1 something did, 2 bad usage or input, 3 the run is incomplete, a model\n"
      "was not judged end to end, or nothing in a folder was judged.");
  command.callback([&] { status = check_command(arguments); });
}

void add_support(CLI::App& app, CheckArguments& arguments, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("support", "Measure what each backend supports, by operator and feature");
  add_check_options(command, arguments);
  add_layer_options(command, arguments.options.layer);
  command.footer(
      "It is `assay check` with the suites layer and golden. Up to three operators are shown feature by feature.\n\n"
      "Example:\n  assay support --backend onnxruntime --backend onednn --op LSTM");
  command.callback([&] { status = support_command(arguments); });
}

void add_export(CLI::App& app, CheckArguments& arguments, std::filesystem::path& folder, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("export", "Write cases as ONNX test folders, with bounds for each element");
  command.add_option("DIR", folder, "A new or empty folder")->required()->type_name("");
  add_selecting_options(command, arguments);
  command.footer("Example:\n  assay export corpus --op Conv,MatMul --dtype f32 --cases 50");
  command.callback([&] { status = export_command(arguments, folder); });
}

void add_report(CLI::App& app, ReportOptions& options, ExitStatus& status) {
  CLI::App& report = *app.add_subcommand("report", "Merge, compare or show saved reports")->require_subcommand(1);

  CLI::App& merge = *report.add_subcommand("merge", "Make one report of the shards of a run");
  merge.add_option("DIR", options.shards, "The --out of each shard")->required()->type_name("");
  merge.add_option("--out", options.out, "Where the report goes")->required()->type_name("DIR");
  merge.footer(
      "Example:\n  assay report merge shard-* --out assay-out\n\n"
      "Its exit status is that which the whole run would have had.");
  merge.callback([&] { status = merge_command(options); });

  CLI::App& diff = *report.add_subcommand("diff", "List new and mended findings, and support gained and lost");
  diff.add_option("OLD", options.baseline, "A report's folder, or its report.json")->required()->type_name("");
  diff.add_option("NEW", options.report, "Another")->required()->type_name("");
  diff.add_flag("--markdown", options.markdown, "For a comment or a job summary");
  diff.footer(
      "Example:\n  assay report diff main-report assay-out\n\n"
      "Exit status: 0 no regression, 1 a new finding or lost support, 2 bad input, 3 NEW is incomplete.");
  diff.callback([&] { status = diff_command(options); });

  CLI::App& show = *report.add_subcommand("show", "Print a report's support matrix and findings");
  show.add_option("DIR", options.report, "The report's folder (default assay-out)")->type_name("");
  add_repeatable(show, "--op", options.ops, "NAME", "Only this operator; up to three are shown feature by feature")
      ->delimiter(',');
  show.callback([&] { status = show_command(options); });
}

void add_run(CLI::App& app, RunOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("run", "Run a model on the engine: outputs, profile, DOT");
  command.add_option("MODEL", options.model, "An ONNX model")->required()->type_name("");
  command.add_option("--backend", options.backend, "Built-in backends, such as onednn+reference (default reference)")
      ->type_name("SPEC");
  add_input_options(command, options.inputs);
  add_limits(command, options.limits);
  add_seed(command, options.seed);
  command.add_option("--out", options.out, "Where the files go (default assay-out/run)")->type_name("DIR");
  command.add_option("--format", options.format, "Of the outputs (default pb)")
      ->transform(CLI::IsMember({"pb", "npy"}, CLI::ignore_case))
      ->type_name("");
  command.add_flag("--detailed", options.detailed, "Show the primitives inside each layer");
  command.add_flag("--dot", options.dot, "Write the graph before and after the passes");
  command.footer("Example:\n  assay run model.onnx --backend onednn --input x=image.npy --format npy --dot");
  command.callback([&] { status = run_command(options); });
}

void add_known(CLI::App& app, KnownOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("known", "List a report's findings as known failures, and drop mended ones");
  command.add_option("FILE", options.file, "The list, which is made or updated")->required()->type_name("");
  command.add_option("--from", options.from, "The report's folder (default assay-out)")->type_name("DIR");
  command.add_option("--because", options.because, "Why the findings are accepted")->type_name("TEXT");
  add_repeatable(command, "--finding", options.findings, "ID", "Only this one")->delimiter(',');
  add_repeatable(command, "--any", options.any, "KEY",
                 "Hold for any version, device, driver or isa, not just the report's")
      ->delimiter(',');
  command.footer(
      "Example:\n"
      "  assay known known.json --because 'The vendor has our report' --any device,driver\n"
      "  assay check --backend plugin:libmine.so --known known.json");
  command.callback([&] { status = known_command(options); });
}

void add_audit(CLI::App& app, AuditOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("audit", "Plant faults, and count how many the suites catch");
  const auto add_count = [&](const std::string& name, auto& count, int64_t least, const std::string& help) {
    command.add_option(name, count, help)->check(CLI::Range(least, int64_t{1} << 30).description(""))->type_name("N");
  };
  add_repeatable(command, "--op", options.ops, "NAME", "Only this operator")->delimiter(',');
  add_repeatable(command, "--fault", options.faults, "NAME", "Only this fault, kind or family")->delimiter(',');
  command.add_flag("--no-faults{false}", options.plants_faults, "Only look for false alarms");
  add_seed(command, options.seed);
  add_count("--cases", options.cases, 1, "Cases for each suite and operator (default: as in `assay check`)");
  add_count("--study", options.study, 0, "Shrink and group the failures of this many faults (default 100)");
  add_count("--checks", options.checks, 0, "Checks of correct variants, for false alarms (default 50000)");
  command.add_option("--onnx-data", options.onnx_data, "ONNX's test folders (default: libonnx-testdata's)")
      ->type_name("DIR");
  add_count("--jobs", options.jobs, 1, "Threads (default: one for each core)");
  command.add_option("--out", options.out, "Where audit.json goes (default assay-out)")->type_name("DIR");
  command.add_flag("--list", options.list, "Print the names of the faults");
  command.add_option("--serve", options.serve, "Be a worker that has this fault, or is this variant")
      ->type_name("NAME");
  command.footer(
      "Examples:\n"
      "  assay audit --op LSTM\n"
      "  assay check --op LSTM --backend 'exec:assay audit --serve rnn-state-slice/LSTM'\n\n"
      "Exit status: 1 if under 98% are caught, a repro does not replay, or there is a false alarm.");
  command.callback([&] { status = audit_command(options); });
}

void add_list(CLI::App& app, Strings& topics, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("list", "List backends, devices, operators, rules and conventions");
  command.add_option("TOPIC", topics, "Only these of them; or a file of custom layers (.xml)")->type_name("");
  command.footer("Examples:\n  assay list devices\n  assay list layer.xml");
  command.callback([&] { status = list_command(topics); });
}

// For the first word that the innermost command did not take.
std::string usage_error(const CLI::App* app, const CLI::Error& error) {
  std::string path = "assay";
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    path += " " + app->get_name();
  }
  const std::string help = text("see `{} --help`", path);
  const Strings unknown = app->remaining();
  if (unknown.empty()) return text("assay: {}; {}\n", error.what(), help);
  Strings names;
  for (const CLI::App* command : app->get_subcommands(nullptr)) names.push_back(command->get_name());
  for (const CLI::Option* option : app->get_options()) names.push_back(option->get_name());
  return text("assay: unknown argument '{}'; {}\n", unknown[0], suggestion(unknown[0], names, help));
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Assay finds the layers that an inference backend computes wrongly.", "assay");
  app.set_version_flag("--version", text("assay {}", assay_version()));
  app.require_subcommand(0, 1);
  app.failure_message(usage_error);

  ExitStatus status = ExitStatus::clean;
  CheckArguments check{.options = {.jobs = available_cores(), .command = {argv + 1, argv + argc}}};
  std::filesystem::path export_folder;
  RunOptions run;
  KnownOptions known;
  AuditOptions audit{.jobs = available_cores()};
  Strings topics;
  ReportOptions report;
  add_check(app, check, status);
  add_support(app, check, status);
  add_export(app, check, export_folder, status);
  add_report(app, report, status);
  add_run(app, run, status);
  add_known(app, known, status);
  add_audit(app, audit, status);
  add_list(app, topics, status);
  app.footer(
      "Examples:\n  assay check --backend onnxruntime --op LSTM\n  assay check model.onnx --backend openvino\n"
      "  assay check layer.xml --reference layer.onnx\n  assay check --help");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::clean : ExitStatus::bad_input;
  }
  if (!app.get_subcommands().empty()) return status;
  std::cerr << app.help();
  return ExitStatus::bad_input;
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  using namespace assay;
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const BadInput& error) {
    note(error.what());
    return static_cast<int>(ExitStatus::bad_input);
  } catch (const reports::BadReport& error) {
    note(error.what());
    return static_cast<int>(ExitStatus::bad_input);
  } catch (const std::bad_alloc&) {
    note("out of memory");
  } catch (const std::logic_error& error) {
    note(text("internal error: {}", error.what()));
  } catch (const std::exception& error) {
    note(error.what());
  }
  return static_cast<int>(ExitStatus::incomplete);
}
