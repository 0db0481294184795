#include "fuzz/models/sample.h"

#include "engine/base/limits.h"
#include "engine/graph/import.h"
#include "engine/model/onnx.h"

namespace assay::fuzz {

Model make_sample(Model model, const std::vector<Tensor>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    model.initializers.push_back({model.inputs.at(i).name, inputs[i]});
    model.metadata[run_time_key(model.inputs[i].name)];
  }
  model.inputs.clear();
  // Declared types would refuse nearly every change of shape, for one and the same rule.
  model.intermediates.clear();
  for (Model::Value& output : model.outputs) output.type = {};
  return model;
}

std::string run_time_key(std::string_view initializer) { return text("input {}", initializer); }

std::optional<OpenSample> open_sample(std::string_view bytes) {
  Model model;
  try {
    model = parse_model(bytes);
  } catch (const Error&) {
    return std::nullopt;  // The `readers` target judges these.
  }
  OpenSample sample{.choices = model.metadata[std::string(choices_key)]};
  model.inputs.clear();
  std::erase_if(model.initializers, [&](const Model::Initializer& initializer) {
    if (!model.metadata.contains(run_time_key(initializer.name))) return false;
    model.inputs.push_back({initializer.name, DeclaredType::exactly(initializer.value.type())});
    sample.inputs.push_back(initializer.value);
    return true;
  });
  if (!is_accepted([&] { sample.graph = import_model(model); })) return std::nullopt;
  return sample;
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
