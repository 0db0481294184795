#include "backends/worker/spec_forms.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/suggestion.h"
#include "engine/base/text.h"

namespace assay {

std::string SpecForm::usage() const {
  std::string line = argument.empty() ? name : name + ":" + argument;
  for (const std::string& option : options) line += "[," + option + "=...]";
  return line;
}

const std::vector<SpecForm>& list_spec_forms() {
  static const std::vector<SpecForm> forms{
      {"onnxruntime",
       "",
       {"provider", "optimiser", "accuracy", "threads", "arena"},
       "ONNX Runtime, through its Python package"},
      {"openvino", "", {"device", "accuracy", "threads"}, "OpenVINO, through its Python package"},
      {"opencv", "", {"fusion", "winograd", "engine", "threads"}, "OpenCV's dnn module, through its Python package"},
      {"torch", "", {"device", "accuracy", "threads"}, "PyTorch's own kernel for each layer"},
      {"onnx", "", {}, "the evaluator in NumPy that comes with the onnx package"},
      {"tract", "", {}, "tract, through its Python package"},
      {"iree", "", {}, "IREE on the CPU, through its Python packages"},
      {"mnn", "", {}, "MNN on the CPU, through its Python package"},
      {"tinygrad", "", {"device"}, "tinygrad, through its ONNX runner"},
      {"plugin", "LIB.so", {}, "a shared library that follows assay_plugin.h", SpecForm::Host::plugin},
      {"python", "MODULE_OR_FILE", {"device"}, "anything with ONNX's standard backend interface"},
      {"exec", "COMMAND", {}, "a worker that a shell command starts, here or elsewhere", SpecForm::Host::command},
  };
  return forms;
}

const SpecForm* find_spec_form(std::string_view name) {
  const auto found = std::ranges::find(list_spec_forms(), name, &SpecForm::name);
  return found == list_spec_forms().end() ? nullptr : &*found;
}

bool is_hosted_by(const BackendSpec& spec, SpecForm::Host host) {
  const SpecForm* form = find_spec_form(spec.name);
  return form != nullptr && form->host == host;
}

void reject_option(const BackendSpec& spec, std::string_view key, std::vector<std::string> known) {
  known.insert(known.end(), {"name", "opset", "precision"});
  throw BadInput(text("backend '{}': unknown option '{}'; {}", spec.typed, key,
                      suggestion(key, known, text("{} takes {}", spec.name, join(known)))));
}

}  // namespace assay
