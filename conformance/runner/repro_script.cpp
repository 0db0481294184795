#include "conformance/runner/repro_script.h"

#include <algorithm>
#include <cmath>

#include "conformance/oracle/expected_case.h"
#include "conformance/runner/python_text.h"
#include "conformance/runner/repro_runtime.h"
#include "engine/model/onnx.h"
#include "reports/markdown.h"
#include "reports/wording.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Finding;

constexpr int64_t most_written_elements = 400;
constexpr size_t most_written_nodes = 40;

// For each output, how far each element may be from the stored one. None if it must be exactly that.
using Tolerances = std::vector<std::optional<Tensor>>;

// Rounded up to two digits, which keeps the script short.
double rounded_up(double tolerance) {
  return std::isfinite(tolerance) && tolerance > 0 ? std::strtod(text("{:.1e}", tolerance * 1.05).c_str(), nullptr)
                                                   : tolerance;
}

// Where the oracle accepts a set of results, the script accepts any, but for those that the finding shows to be wrong.
std::optional<Tensor> tolerances_of(const Expected& expected, const reports::Difference* difference) {
  if (expected.budgets.empty()) return std::nullopt;
  const Tensor& values = expected.values;
  std::vector<double> tolerances;
  for (int64_t i = 0; i < values.size(); ++i) {
    const reference::Budget budget = expected.budgets.without_lanes(i);
    const double rounding =
        std::isfinite(values.real(i)) && is_float(values.dtype()) ? std::abs(values.real(i) - budget.value) : 0;
    tolerances.push_back(budget.is_set() ? INFINITY : rounded_up(budget.tolerance + rounding));
  }
  for (const reports::Difference::Element& element :
       difference != nullptr ? difference->elements : decltype(difference->elements)()) {
    if (!element.wrong || element.position >= values.size()) continue;
    const double error = std::abs(std::strtod(element.got.c_str(), nullptr) - values.real(element.position));
    double& tolerance = tolerances[element.position];
    if (!(error > tolerance)) tolerance = std::min(tolerance, std::isfinite(error) ? 0.9 * error : 1e300);
  }
  if (!is_float(values.dtype()) && std::ranges::all_of(tolerances, [](double tolerance) { return tolerance == 0; }))
    return std::nullopt;
  return Tensor::of_reals({DType::f64, values.shape()}, tolerances);
}

// Those of ONNX's test runner, for outputs that only the stored ones judge.
Tensor stored_tolerances(const Tensor& stored, const Tolerance& tolerance) {
  std::vector<double> tolerances;
  tolerances.reserve(stored.size());
  for (int64_t i = 0; i < stored.size(); ++i) {
    tolerances.push_back(
        std::isfinite(stored.real(i)) ? tolerance.absolute + tolerance.relative * std::abs(stored.real(i)) : 0);
  }
  return Tensor::of_reals({DType::f64, stored.shape()}, tolerances);
}

// The script must pass once the bug is fixed, at whatever grade of arithmetic the backend then has.
Tolerances tolerances_for(const ExpectedCase& repro, size_t set, const Finding& finding) {
  const Case& source = repro.source();
  Tolerances all;
  const bool is_of_file = finding.conditions.at(0).has_need(reports::Trait::Kind::content);
  if (repro.graph(set) == nullptr || is_of_file) {
    for (const Tensor& stored : source.data[set].stored_outputs.value_or(Tensors())) {
      all.push_back(is_float(stored.dtype())
                        ? std::optional(stored_tolerances(stored, source.tolerance.value_or(Tolerance())))
                        : std::nullopt);
    }
    return all;
  }
  Assumptions assumptions;
  if (finding.severity != reports::Severity::precision) assumptions.way = looser_ways.back();
  const Expectation expectation = expect(*repro.graph(set), source.data[set].inputs, assumptions);
  for (size_t i = 0; i < expectation.outputs.size(); ++i) {
    const auto found =
        std::ranges::find(finding.differences, source.model->outputs.at(i).name, &reports::Difference::output);
    const Expected& expected = expectation.outputs[i];
    // The differences are those of one data set, whose expected values they repeat.
    const bool applies =
        found != finding.differences.end() && std::ranges::all_of(found->elements, [&](const auto& element) {
          return element.position < expected.values.size() &&
                 expected.values.element_text(element.position) == element.expected;
        });
    all.push_back(tolerances_of(expected, applies ? &*found : nullptr));
  }
  return all;
}

std::string comment_on(const reports::BackendReport& backend, Finding finding) {
  // A label may hold a path or a host of the user's.
  finding.backend = backend.description.at("name");
  const reports::Report report{.backends = {{finding.backend, backend.description}}};
  std::string lines = "# " + reports::one_line(headline(report, finding)) + "\n";
  for (const reports::Fact& fact : facts_of(report, finding, "")) {
    // The script shows the others itself, and a severity may change as further cases join.
    constexpr std::array<std::string_view, 6> left_out{"smallest", "values", "detail", "replay", "severity", "because"};
    if (std::ranges::count(left_out, fact.name) == 0)
      lines += text("#   {}: {}\n", fact.name, reports::one_line(fact.text, 400));
  }
  // Python would obey "coding:" in a comment on one of the first two lines.
  return "#\n" + lines;
}

class ScriptWriter {
 public:
  ScriptWriter(const reports::BackendReport& backend, const Finding& finding, const Case& repro, RuntimeCode runtime)
      : finding_(finding), repro_(repro), runtime_(std::move(runtime)), comment_(comment_on(backend, finding)) {
    const ExpectedCase expected_case(repro, ExpectedCase::OpenRules::tolerate);
    is_invalid_ = expected_case.due_refusal().has_value();
    for (size_t set = 0; set < repro.data.size() && !is_invalid_; ++set) {
      tolerances_.push_back(tolerances_for(expected_case, set, finding));
    }
    tolerances_.resize(repro.data.size());
  }

  FileContents write() const {
    try {
      if (is_small()) return {{std::string(script_file), script(reports::standalone_script_mark, written_case())}};
    } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): the files hold any case.
    }
    FileContents files{
        {std::string(script_file), script("# This script reads the ONNX test folder that it lies in.", loaded_case())}};
    for (size_t set = 0; set < tolerances_.size(); ++set) {
      for (size_t i = 0; i < tolerances_[set].size(); ++i) {
        const std::optional<Tensor>& tolerance = tolerances_[set][i];
        if (tolerance) files[text("test_data_set_{}/tolerance_{}.pb", set, i)] = serialize_tensor(*tolerance, "");
      }
    }
    return files;
  }

 private:
  bool is_small() const {
    int64_t elements = 0;
    for (const Model::Initializer& initializer : repro_.model->initializers) elements += initializer.value.size();
    for (const DataSet& set : repro_.data) {
      for (const Tensor& input : set.inputs) elements += input.size();
      for (const Tensor& output : set.stored_outputs.value_or(Tensors())) elements += output.size();
    }
    return elements <= most_written_elements && repro_.model->nodes.size() <= most_written_nodes &&
           repro_.earlier.empty();
  }

  std::string written_case() const {
    std::string lines = python::model_statements(repro_.model) +
                        "\n# For each run: the inputs, and each expected output with its tolerance.\nruns = [\n";
    for (size_t set = 0; set < repro_.data.size(); ++set) {
      const DataSet& data = repro_.data[set];
      Strings feeds;
      for (size_t i = 0; i < data.inputs.size(); ++i) {
        feeds.push_back(text("{}: {}", python::string_literal(repro_.model->inputs.at(i).name),
                             python::array_literal(data.inputs[i])));
      }
      Strings outputs;
      for (size_t i = 0; i < tolerances_[set].size(); ++i) {
        const std::optional<Tensor>& tolerance = tolerances_[set][i];
        outputs.push_back(text("({}, {})", python::array_literal(data.stored_outputs.value().at(i)),
                               tolerance ? python::array_literal(*tolerance) : "None"));
      }
      lines += text("    ({{{}}},\n     [{}]),\n", join(feeds, ",\n      "), join(outputs, ",\n      "));
    }
    return lines + "]\n";
  }

  static std::string loaded_case() {
    return R"(
def load(folder):
    def read(path):
        return numpy_helper.to_array(onnx.load_tensor(path)).copy() if path.exists() else None

    model = onnx.load(folder / "model.onnx")
    constants = {tensor.name for tensor in model.graph.initializer}
    names = [value.name for value in model.graph.input if value.name not in constants]
    runs = []
    while (data := folder / f"test_data_set_{len(runs)}").exists():
        count = len([*data.glob("output_*.pb")])
        expected = [(read(data / f"output_{i}.pb"), read(data / f"tolerance_{i}.pb")) for i in range(count)]
        runs.append(({name: read(data / f"input_{i}.pb") for i, name in enumerate(names)}, expected))
    return model, runs


here = pathlib.Path(__file__).parent
model, runs = load(here)
)";
  }

  std::string main_body() const {
    if (is_invalid_) {
      return R"(    try:
        results = prepare(model)(runs[0][0])
    except Exception as error:
        print("The invalid model was refused:", error)
        sys.exit(0)
    sys.exit(f"expected an error, since the model is invalid\nactual {results}")
)";
    }
    std::string body;
    if (!repro_.earlier.empty()) {
      body += text(R"(    for number in range({}):  # The bug shows only after these.
        earlier_model, earlier_runs = load(here / f"earlier_case_{{number}}")
        try:
            run = prepare(earlier_model)
            for feeds, _ in earlier_runs * 2:
                run(feeds)
        except Exception as error:
            print("An earlier case failed:", error)
)",
                   repro_.earlier.size());
    }
    const bool checks_inputs = failed_with(finding_, Failure::input_changed);
    // As in a check, a prepared model runs at least twice, and at its first shapes again.
    return body +
           text(R"(    run = prepare(model)
    verdicts = []
    for feeds, expected in runs + runs[:1]:
        copies = {{name: value.copy() for name, value in feeds.items()}}
        results = run(copies)
        verdicts.append(len(results) == len(expected){})
        verdicts += [matches(np.asarray(actual), *pair) for actual, pair in zip(results, expected)]
{}        if not all(verdicts):
            sys.exit("The bug is there.")
    print("The results are right.")
)",
                repro_.data.at(0).stored_outputs ? "" : " or not expected",
                checks_inputs
                    ? "        verdicts += [matches(copies[name], value, None) for name, value in feeds.items()]\n"
                    : "");
  }

  std::string script(std::string_view first_line, const std::string& case_lines) const {
    const bool ends_process = finding_.status != reports::Status::fail;
    const bool reads_files = first_line != reports::standalone_script_mark;
    std::string lines = text(
        "{}\n{}{}{}import sys\n\nimport numpy as np\nimport onnx\nfrom onnx import {}numpy_helper\n{}\n{}", first_line,
        comment_, ends_process ? "import multiprocessing\n" : "", reads_files ? "import pathlib\n" : "",
        reads_files ? "" : "TensorProto, helper, ", runtime_.imports, case_lines);
    lines += "\n\ndef prepare(model):\n" + runtime_.body;
    if (!is_invalid_)
      lines += R"(

def matches(actual, expected, tolerance):
    with np.printoptions(floatmode="unique", threshold=100):
        print(f"expected {expected!r}\nactual   {actual!r}")
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    a, e = actual.astype(np.float64), expected.astype(np.float64)
    right = (actual == expected) | (np.isnan(a) & np.isnan(e))
    with np.errstate(invalid="ignore"):
        if tolerance is None:  # Exact, down to the sign of a zero.
            right &= (np.signbit(a) == np.signbit(e)) | np.isnan(e)
        else:
            right |= (abs(a - e) <= tolerance) | np.isinf(tolerance)
    for index in map(tuple, np.argwhere(~right)[:3].tolist()):
        print(f"at {list(index)}: expected {expected[index]!s}, actual {actual[index]!s}")
    return right.all()
)";
    lines += "\n\ndef main():\n" + main_body() + "\n\nif __name__ == \"__main__\":\n";
    return lines +
           (ends_process
                ? R"(    child = multiprocessing.get_context("spawn").Process(target=main)  # It may crash or hang.
    child.start()
    child.join(30)
    child.kill()
    if child.exitcode != 0:
        sys.exit("expected it to end normally\nactual   " + (f"exit code {child.exitcode}" if child.exitcode else "a hang"))
)"
                : "    main()\n");
  }

  const Finding& finding_;
  const Case& repro_;
  RuntimeCode runtime_;
  std::string comment_;
  bool is_invalid_ = false;
  std::vector<Tolerances> tolerances_;  // By data set.
};

std::string script_that_calls_assay(const reports::BackendReport& backend, const Finding& finding) {
  const std::string spec = backend.description.contains("spec") ? backend.description.at("spec") : backend.label;
  return text(
      R"(# Python cannot give this case to this backend, so the script calls Assay. Run it where the check was run.
{}import pathlib
import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as out:
    command = ["assay", "check", pathlib.Path(__file__).resolve().parent, "--backend", {}, "--out", out]
    sys.exit(subprocess.run([*command, "--no-shipped-known"{}]).returncode)
)",
      comment_on(backend, finding), python::string_literal(reports::readable(spec, SIZE_MAX)),
      failed_with(finding, Failure::imprecise) ? ", \"--strict\"" : "");
}

// Only Assay's own guards and simulators see these, or know which rule a refusal must name.
bool needs_assay(const Finding& finding) {
  return std::ranges::any_of(
      std::array{Failure::overrun, Failure::race, Failure::uninitialised, Failure::wrong_refusal},
      [&](Failure failure) { return failed_with(finding, failure); });
}

}  // namespace

FileContents repro_files(const reports::BackendReport& backend, const Finding& finding, const Case& repro) {
  try {
    std::optional<RuntimeCode> runtime = needs_assay(finding) ? std::nullopt : runtime_code(backend, repro);
    if (runtime) return ScriptWriter(backend, finding, repro, std::move(*runtime)).write();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Assay itself can replay any case.
  }
  return {{std::string(script_file), script_that_calls_assay(backend, finding)}};
}

}  // namespace assay
