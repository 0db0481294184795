#include "conformance/audit/onnx_score.h"

#include <algorithm>
#include <mutex>

#include "conformance/audit/jobs.h"
#include "conformance/audit/planted.h"
#include "conformance/case/case_folder.h"
#include "conformance/case/model_search.h"
#include "conformance/oracle/comparison.h"

namespace assay::audit {
namespace {

bool are_close(const Tensor& stored, const Tensor& got) {
  if (stored.type() != got.type()) return false;
  for (int64_t i = 0; i < got.size(); ++i) {
    if (!is_close(stored, got, i)) return false;
  }
  return true;
}

// An element that is never written counts as wrong, which favours ONNX's runner: that has no poison.
bool passes(const Case& test, Runtime& runtime) {
  try {
    const std::unique_ptr<PreparedModel> model = runtime.prepare(*test.model.bytes(), test.data[0].inputs);
    return std::ranges::all_of(test.data, [&](const DataSet& data) {
      return data.stored_outputs &&
             std::ranges::equal(*data.stored_outputs, model->run(data.inputs, std::byte{0xFF}), are_close);
    });
  } catch (const MemoryFault&) {
    return true;  // It has no guards either.
  } catch (const Error&) {
    return false;
  }
}

std::unique_ptr<ExpectedCase> open_if_passed(const std::filesystem::path& model) {
  const Fault none;
  Case test = load_case(model);
  if (test.unreadable || test.is_encoded || !passes(test, *open_planted(none))) return nullptr;
  return std::make_unique<ExpectedCase>(std::move(test));
}

}  // namespace

int64_t score_by_onnx_data(Outcomes& outcomes, const std::filesystem::path& data, int jobs) {
  const std::vector<std::filesystem::path> models = find_models(data).models;
  std::vector<std::unique_ptr<ExpectedCase>> tests(models.size());
  share_out(models.size(), jobs, [&](size_t i) { tests[i] = open_if_passed(models[i]); });
  std::erase(tests, nullptr);

  share_out(outcomes.size(), jobs, [&](size_t i) {
    Outcome& outcome = outcomes[i];
    const Fault& fault = *outcome.fault;
    std::optional<Target> target;
    for (const std::unique_ptr<ExpectedCase>& test : tests) {
      if (fault.op != "Output" && std::ranges::count(test->source().ops(), fault.op) == 0) continue;
      outcome.caught_by_onnx = false;
      if (!reaches(fault, *test)) continue;
      if (!target) target = open_planted_target(fault);
      outcome.caught_by_onnx = !passes(test->source(), *target->runtime);
      if (*outcome.caught_by_onnx) return;
    }
  });
  return std::ssize(tests);
}

}  // namespace assay::audit
