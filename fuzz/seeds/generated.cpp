#include "backends/worker/protocol.h"
#include "conformance/case/edits.h"
#include "conformance/generate/suites/suites.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"
#include "fuzz/models/encoding.h"
#include "fuzz/seeds/seeds.h"

namespace assay::fuzz {
namespace {

constexpr size_t largest_seed = 3000;

// Declared types would refuse nearly every change of shape, for one and the same rule.
Case undeclared(Case made) {
  undeclare_outputs(made);
  made.model.edit().intermediates.clear();
  return made;
}

void sow_encodings(const Case& made, const SeedSink& sow) {
  const Tensors& inputs = made.data[0].inputs;
  sow("readers", *made.model.bytes());
  sow("protocol", protocol::encode({protocol::Request::Kind::prepare, 1, "model", inputs}));
  for (const Tensor& input : inputs) {
    sow("readers", serialize_tensor(input, "x"));
    sow("readers", serialize_npy(input));
  }
}

void sow_case(const CaseKey& key, const SeedSink& sow) {
  const std::unique_ptr<ExpectedCase> expected_case = generate_case(key);
  const Case& made = expected_case->source();
  const std::string sample = encode_case(undeclared(made));
  if (sample.size() > largest_seed) return;
  if (key.suite != Suite::graph) sow("validators", sample);
  if (key.suite == Suite::graph || key.index == 0) sow("graphs", sample);
  if (key.suite == Suite::layer && key.index == 0) sow_encodings(made, sow);
}

}  // namespace

void sow_generated_cases(int cases, const SeedSink& sow) {
  for (const Generator& generator : generators()) {
    for (const Suite suite : {Suite::layer, Suite::graph}) {
      if (suite_dtypes(suite, generator).empty()) continue;
      const int count = suite == Suite::graph ? (cases + 3) / 4 : cases;
      for (int index = 0; index < count; ++index) sow_case({0, suite, &generator, index}, sow);
    }
  }
}

}  // namespace assay::fuzz
