#include "conformance/triage/known_file.h"

#include <algorithm>
#include "conformance/case/case_folder.h"
#include "engine/base/file.h"
#include "engine/model/onnx.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

Case unpack(const reports::EmbeddedCase& embedded, const std::string& id) {
  Case made{.id = id, .suite = std::string(file_suite), .model = CaseModel::of_file(embedded.model)};
  const size_t count = made.model.outline().inputs.size();
  for (const Strings& set : embedded.inputs) {
    if (set.size() != count) throw BadInput(text("its model takes {} inputs, not {}", count, set.size()));
    Tensors& inputs = made.data.emplace_back().inputs;
    for (const std::string& bytes : set) inputs.push_back(parse_tensor(bytes));
  }
  return made;
}

// Older files call every operator by its bare name, also a vendor's that shares it with a standard one.
Strings with_operator_keys(const Strings& ops, const Case& repro) {
  const Strings keys = repro.ops();
  Strings renamed = ops;
  for (const Model::Node& node : repro.model->nodes) {
    const std::string key = operator_key(node.domain, node.op_type);
    if (std::ranges::count(renamed, key) > 0 || std::ranges::count(ops, node.op_type) == 0) continue;
    renamed.push_back(key);
    if (std::ranges::count(keys, node.op_type) == 0) std::erase(renamed, node.op_type);
    std::ranges::sort(renamed);
  }
  return renamed;
}

}  // namespace

Case KnownEntry::repro() const {
  try {
    Case last = unpack(failure.repro.back(), failure.id);
    for (size_t i = 0; i + 1 < failure.repro.size(); ++i) last.earlier.push_back(unpack(failure.repro[i], failure.id));
    return last;
  } catch (const Error& error) {
    reject(error.what());
  }
}

void KnownEntry::reject(std::string_view why) const {
  throw BadInput(text("{}: the repro of {} is damaged: {}", file, failure.id, why));
}

KnownEntries load_known_file(const std::filesystem::path& path) {
  KnownEntries entries;
  try {
    for (reports::KnownFailure& failure : reports::parse_known_failures(read_file(path))) {
      entries.push_back({std::move(failure), path.string()});
    }
  } catch (const std::invalid_argument& error) {
    throw BadInput(text("{}: {}", path.string(), error.what()));
  }
  for (KnownEntry& entry : entries) {
    if (entry.failure.repro.empty() || !entry.failure.conditions.at(0).ops.empty()) continue;
    entry.failure.ops = with_operator_keys(entry.failure.ops, entry.repro());
  }
  return entries;
}

std::vector<reports::EmbeddedCase> embed(const Case& repro) {
  if (repro.is_encoded) return {};
  std::vector<reports::EmbeddedCase> cases;
  const auto add = [&](const Case& source) {
    reports::EmbeddedCase& embedded = cases.emplace_back(reports::EmbeddedCase{*source.model.bytes()});
    for (const DataSet& set : source.data) {
      Strings& inputs = embedded.inputs.emplace_back();
      for (const Tensor& input : set.inputs) inputs.push_back(serialize_tensor(input, ""));
    }
  };
  for (const Case& earlier : repro.earlier) add(earlier);
  add(repro);
  return cases;
}

}  // namespace assay
