#include "conformance/generate/ops/microsoft/list.h"

namespace assay {

Generators microsoft_generators() {
  Generators all;
  for (const auto family :
       {microsoft_attention_generators, microsoft_fused_generators, microsoft_quantized_generators}) {
    for (Generator& generator : family()) {
      generator.fills_graphs = false;  // Most runtimes lack them.
      all.push_back(std::move(generator));
    }
  }
  return all;
}

}  // namespace assay
