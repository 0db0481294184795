#include "conformance/known/known_file.h"

#include "backends/worker/launch.h"
#include "conformance/case/case_folder.h"
#include "engine/base/file.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

Case unpack(const reports::EmbeddedCase& embedded, const std::string& id) {
  Case made{.id = id, .suite = std::string(file_suite), .ops = list_op_types(embedded.model), .onnx = embedded.model};
  const size_t count = parse_model(made.onnx).inputs.size();
  for (const Strings& set : embedded.inputs) {
    if (set.size() != count) throw BadInput(text("its model takes {} inputs, not {}", count, set.size()));
    Tensors& inputs = made.data.emplace_back().inputs;
    for (const std::string& bytes : set) inputs.push_back(parse_tensor(bytes));
  }
  return made;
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
  for (const KnownEntry& entry : entries) {
    if (!entry.failure.repro.empty()) entry.repro();
  }
  return entries;
}

std::filesystem::path shipped_known_file() { return shared_folder() / "known.json"; }

std::vector<reports::EmbeddedCase> embed(const Case& repro) {
  std::vector<reports::EmbeddedCase> cases;
  const auto add = [&](const Case& source) {
    reports::EmbeddedCase& embedded = cases.emplace_back(reports::EmbeddedCase{source.onnx});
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
