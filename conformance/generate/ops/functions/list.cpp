#include "conformance/generate/ops/functions/list.h"

namespace assay {

Generators function_generators() {
  Generators all;
  for (const auto family : {attention_generators, block_generators, layout_generators}) {
    for (Generator& generator : family()) {
      generator.fills_graphs = false;  // Many runtimes lack them.
      all.push_back(std::move(generator));
    }
  }
  return all;
}

}  // namespace assay
