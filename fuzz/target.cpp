#include "fuzz/target.h"

#include "engine/base/limits.h"

namespace assay::fuzz {

const std::vector<Target>& targets() {
  static const std::vector<Target> all{
      {"validators", fuzz_validators, true}, {"graphs", fuzz_graphs, true}, {"readers", fuzz_readers},
      {"layers", fuzz_layer_files},          {"protocol", fuzz_protocol},   {"reports", fuzz_reports},
  };
  return all;
}

const Target& target_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : targets()) {
    if (target.name == name) return target;
    names.emplace_back(target.name);
  }
  throw BadInput(text("unknown target '{}'; the targets are {}", name, join(names)));
}

void lower_limits() {
  set_limit(Limit::elements, 4096);
  set_limit(Limit::nodes, 1024);
}

}  // namespace assay::fuzz
