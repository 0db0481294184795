#include "backends/worker/protocol.h"
#include "conformance/suites/suites.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"
#include "fuzz/models/sample.h"
#include "fuzz/seeds/seeds.h"

namespace assay::fuzz {
namespace {

constexpr size_t largest_seed = 3000;

void sow_encodings(const Case& made, const SeedSink& sow) {
  const Tensors& inputs = made.data[0].inputs;
  sow("readers", made.onnx);
  sow("protocol", protocol::encode({protocol::Request::Kind::prepare, 1, "model", inputs}));
  for (const Tensor& input : inputs) {
    sow("readers", serialize_tensor(input, "x"));
    sow("readers", serialize_npy(input));
  }
}

}  // namespace

void sow_generated_cases(int cases, const SeedSink& sow) {
  for (const Generator& generator : generators()) {
    for (const Suite suite : {Suite::layer, Suite::graph}) {
      for (int index = 0; index < (suite == Suite::graph ? (cases + 3) / 4 : cases); ++index) {
        const std::unique_ptr<Judge> judge = generate_case({0, suite, &generator, index});
        const Case& made = judge->judged();
        const std::string sample = serialize_model(make_sample(parse_model(made.onnx), made.data[0].inputs));
        if (sample.size() > largest_seed) continue;
        if (suite != Suite::graph) sow("validators", sample);
        if (suite == Suite::graph || index == 0) sow("graphs", sample);
        if (suite == Suite::layer && index == 0) sow_encodings(made, sow);
      }
    }
  }
}

}  // namespace assay::fuzz
