#include "conformance/command/audit.h"

#include <algorithm>

#include "backends/worker/launch.h"
#include "backends/worker/serve.h"
#include "conformance/audit/alarms.h"
#include "conformance/audit/hunt.h"
#include "conformance/audit/onnx_score.h"
#include "conformance/audit/planted.h"
#include "conformance/audit/variants.h"
#include "conformance/case/model_search.h"
#include "conformance/command/audit_summary.h"
#include "conformance/command/progress.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/names.h"
#include "engine/base/file.h"

namespace assay {
namespace {

namespace fs = std::filesystem;
using namespace audit;

constexpr int64_t least_percent_caught = 98;
const fs::path debian_onnx_data = "/usr/share/libonnx-testdata/data";

ExitStatus serve_one(const std::string& name) {
  Strings names;
  std::vector<RuntimeSource::Open> openers;
  for (const Faults* faults : {&all_faults(), &obvious_faults()}) {
    for (const Fault& fault : *faults) {
      names.push_back(fault.name());
      openers.emplace_back([&fault] { return open_planted(fault); });
    }
  }
  for (const Variant& variant : all_variants()) {
    names.push_back(variant.name);
    openers.emplace_back([&variant] { return variant.open(); });
  }
  const RuntimeSource::Open& open = openers[find_name("fault or variant", name, names, "assay audit --list")];
  return serve(open) == 0 ? ExitStatus::clean : ExitStatus::incomplete;
}

Strings select_ops(const Strings& typed) {
  Strings known;
  for (const Generator& generator : generators()) known.emplace_back(generator.op);
  Strings ops;
  for (const std::string& op : typed) ops.push_back(known[find_name("operator", op, known)]);
  return ops;
}

// A fault answers to its name, its kind and its family.
Outcomes select_faults(const Strings& typed, const Strings& ops) {
  Strings known;
  for (const Fault& fault : all_faults())
    known.insert(known.end(), {fault.name(), fault.kind, std::string(name_of(fault.family))});
  Strings wanted;
  for (const std::string& name : typed) wanted.push_back(known[find_name("fault", name, known, "assay audit --list")]);

  Outcomes outcomes;
  for (size_t i = 0; i < all_faults().size(); ++i) {
    const Fault& fault = all_faults()[i];
    const std::span names = std::span(known).subspan(3 * i, 3);
    const bool is_named = wanted.empty() || std::ranges::find_first_of(names, wanted) != names.end();
    if (is_named && (ops.empty() || std::ranges::count(ops, fault.op) > 0)) outcomes.push_back({&fault});
  }
  if (outcomes.empty()) throw BadInput("no fault matches the --op and --fault that were given");
  return outcomes;
}

// A pair is there only to be studied.
void choose_studies(Outcomes& outcomes, int64_t count, uint64_t seed) {
  std::multimap<uint64_t, Outcome*> shuffled;
  for (Outcome& outcome : outcomes) shuffled.emplace(mix(seed, outcome.fault->name()), &outcome);
  for (const auto& [key, outcome] : shuffled) {
    if (count-- > 0) outcome->study.emplace();
  }
  std::erase_if(outcomes,
                [](const Outcome& outcome) { return outcome.fault->family == Family::pair && !outcome.study; });
}

void plant_faults(const AuditOptions& options, Results& results) {
  const fs::path data = options.onnx_data.value_or(debian_onnx_data);
  if (options.onnx_data) find_models(data);  // So that a wrong path is named before the work.
  choose_studies(results.outcomes, options.study, options.seed);
  {
    Progress progress(results.outcomes.size(), std::nullopt, "faults");
    hunt(results.outcomes, {options.seed, options.cases, options.jobs}, [&] { progress.count_case(); });
  }
  if (fs::exists(data)) {
    results.onnx_folders = score_by_onnx_data(results.outcomes, data, options.jobs);
  } else {
    note("skipping the comparison with ONNX's test data: install libonnx-testdata, or give --onnx-data");
  }
}

bool has_passed(const Results& results) {
  const Score score = Score::of(results.outcomes);
  const Score pairs = Score::of(results.outcomes, Family::pair);
  return score.caught * 100 >= score.planted * least_percent_caught &&
         score.replayed + pairs.replayed == score.studied + pairs.studied && results.alarms.first.empty();
}

}  // namespace

ExitStatus audit_command(const AuditOptions& options) {
  adopt_worker_environment();
  if (!options.serve.empty()) return serve_one(options.serve);
  const Strings ops = select_ops(options.ops);
  Results results{.seed = options.seed};
  if (options.plants_faults) results.outcomes = select_faults(options.faults, ops);
  if (options.list) {
    for (const Outcome& outcome : results.outcomes) say(outcome.fault->name());
    return ExitStatus::clean;
  }
  if (!options.plants_faults && options.checks == 0) throw BadInput("--no-faults with --checks 0 leaves nothing to do");
  std::error_code error;
  if (fs::create_directories(options.out, error); error)
    throw BadInput(text("--out {}: {}", options.out.string(), error.message()));

  const Progress clock(std::nullopt, std::nullopt);
  if (options.plants_faults) plant_faults(options, results);
  if (options.checks > 0) {
    Progress progress(options.checks, std::nullopt, "checks");
    results.alarms = count_false_alarms({.seed = options.seed, .ops = ops}, options.checks, options.jobs,
                                        [&] { progress.count_case(); });
  }
  const fs::path file = options.out / "audit.json";
  write_file(file, to_json(results));
  say_audit(results);
  say(text("Seed {}, {:.1f} s. Results: {}", options.seed, clock.seconds(), file.string()));
  return has_passed(results) ? ExitStatus::clean : ExitStatus::failed;
}

}  // namespace assay
