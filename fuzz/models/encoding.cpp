#include "fuzz/models/encoding.h"

#include "engine/base/limits.h"
#include "engine/graph/import.h"
#include "engine/model/onnx.h"

namespace assay::fuzz {
namespace {

std::string run_time_key(std::string_view initializer) { return text("input {}", initializer); }

}  // namespace

std::string encode_case(const Case& source) {
  Model model = *source.model;
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    model.initializers.push_back({model.inputs[i].name, source.data.at(0).inputs.at(i)});
    model.metadata[run_time_key(model.inputs[i].name)];
  }
  model.inputs.clear();
  return serialize_model(model);
}

std::optional<Case> decode_case(std::string_view bytes) {
  Model model;
  try {
    model = parse_model(bytes);
  } catch (const Error&) {
    return std::nullopt;  // The `readers` target judges these.
  }
  DataSet data;
  model.inputs.clear();
  std::erase_if(model.initializers, [&](const Model::Initializer& initializer) {
    if (model.metadata.erase(run_time_key(initializer.name)) == 0) return false;
    model.inputs.push_back({initializer.name, DeclaredType::exactly(initializer.value.type())});
    data.inputs.push_back(initializer.value);
    return true;
  });
  return Case{.model = std::move(model), .data = {std::move(data)}};
}

std::optional<Graph> import_if_accepted(const Case& source) {
  std::optional<Graph> graph;
  is_accepted([&] { graph = import_model(*source.model); });
  return graph;
}

bool is_accepted(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const InvalidGraph&) {
    return false;
  } catch (const Unsupported&) {
    return false;
  } catch (const PastLimit&) {
    return false;
  }
}

}  // namespace assay::fuzz
