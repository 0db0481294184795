#include <algorithm>

#include "fuzz/seeds/seeds.h"
#include "fuzz/target.h"
#include "reports/json.h"
#include "reports/known.h"

namespace assay::fuzz {
namespace {

using namespace reports;

const Trait mode{Trait::Kind::setting, "Pad", "mode"};
const Trigger trigger{{mode.with_value("edge")}, {{Trait{Trait::Kind::extent, "Pad", "data"}, 3}}, mode};

Finding finding_of(const Result& result) {
  return {.id = result.finding,
          .backend = result.backend,
          .ops = result.ops,
          .reason = "value",
          .first_case = result.case_id,
          .passes_if = {"mode=constant"},
          .elsewhere = {{"other", "pass"}},
          .conditions = {trigger},
          .repro = "findings/" + result.finding,
          .diagram = {{{"input", "x", {"f32[2]"}}, {"Pad", "y", {}, {0}}}},
          .differences = {{"y", {2}, 1, "[1]", {".x"}, {{1, "1", "2", true}}}}};
}

// The files of one run, with a case for each verdict.
std::string run_of(int64_t shard, int64_t shards, const std::vector<Verdict>& verdicts) {
  Report report{.assay_version = "1", .command = {"check", "--shard", "1/2"}, .shard = shard, .shards = shards};
  report.backends.push_back({"mine", {{"name", "mine"}, {"device", text("gpu{}", shard)}}});
  report.possible_features["Pad"] = {Trait::feature("mode", "edge"), Trait::feature("mode", "wrap")};
  if (shard == 2) report.fixed.push_back({"pad-0", "mine", "known.json"});
  std::string results;
  for (const Verdict& verdict : verdicts) {
    const Result result{.case_id = text("layer/Pad/{}", results.size()),
                        .suite = "layer",
                        .op = "Pad",
                        .dtype = "f32",
                        .ops = {"Pad"},
                        .features = {Trait::feature("mode", results.empty() ? "edge" : "constant")},
                        .backend = "mine",
                        .verdict = verdict,
                        .implementations = {"loops"},
                        .finding = is_failure(verdict.status) ? text("pad-{}", shard) : ""};
    if (!result.finding.empty()) report.findings.push_back(finding_of(result));
    report.add(result);
    results += to_json_line(result);
  }
  // Without its indentation, more of the mutations hit something.
  std::string json = to_json(report);
  json.erase(std::unique(json.begin(), json.end(), [](char a, char b) { return a == '\n' && b == ' '; }), json.end());
  return json + file_separator + results + file_separator;
}

}  // namespace

void sow_reports(const SeedSink& sow) {
  const Verdict passed{.budget_used = 0.5};
  const Verdict wrong = Verdict::failed(Failure::value, "y[1] expected 1, got 2");
  const Verdict refused{.status = Status::unsupported, .reason = "no 3 axes", .why = "shape"};
  sow("reports", run_of(1, 1, {}));
  sow("reports", run_of(1, 1, {wrong, passed, refused}));
  sow("reports", run_of(1, 2, {wrong}) + run_of(2, 2, {wrong}));
  sow("reports", run_of(1, 1, {passed, passed}) + run_of(1, 1, {refused, wrong}));

  const std::string known = to_json({KnownFailure{.id = "pad-1",
                                                  .because = "a bug",
                                                  .backend = "mine",
                                                  .options = "isa=avx2",
                                                  .scope = {{"version", {"1.*", "2"}}, {"isa", {"avx2"}}},
                                                  .ops = {"Pad"},
                                                  .reason = "value",
                                                  .conditions = {trigger},
                                                  .is_flaky = true,
                                                  .repro = {{"onnx", {{"x", "pads"}}}}}});
  sow("reports", known);
  std::string utf16 = "\xFF\xFE";
  for (const char letter : known) utf16 += {letter, '\0'};
  sow("reports", utf16);
}

}  // namespace assay::fuzz
