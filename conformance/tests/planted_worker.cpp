// planted-worker FAULT serves the reference backend with one fault in one operator.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "backends/reference/reference.h"
#include "backends/worker/serve.h"
#include "engine/ops/lstm.h"
#include "engine/session/engine_runtime.h"

namespace assay {
namespace {

Tensor read(const Buffer& buffer, const TensorType& type) {
  Tensor tensor(type);
  buffer.read(0, tensor.mutable_bytes());
  return tensor;
}

// One run of a faulty layer. `runs` counts the earlier ones.
struct Launch {
  const Node& node;
  const Buffers& buffers;
  int runs;

  std::vector<Tensor> inputs() const {
    std::vector<Tensor> values(node.inputs.size());
    for (size_t i = 0; i < values.size(); ++i) {
      if (node.inputs.has(i))
        values[i] = node.inputs.is_constant(i) ? node.inputs.value(i) : read(*buffers.inputs[i], node.inputs.type(i));
    }
    return values;
  }

  void compute(std::vector<Tensor> values) const {
    const std::vector<Tensor> outputs = reference::compute(node, std::move(values));
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (node.has_output(i)) buffers.outputs[i]->write(0, outputs[i].bytes());
    }
  }

  void compute_with_offset(double offset) const {
    Tensor output = reference::compute(node, inputs())[0];
    for (int64_t i = 0; i < output.size(); ++i) output.set_real(i, output.real(i) + offset);
    buffers.outputs[0]->write(0, output.bytes());
  }
};

// Reads ONNX's iofc as ifoc.
void swap_gates(const Launch& launch) {
  std::vector<Tensor> values = launch.inputs();
  for (const size_t input : {ops::LSTM::w, ops::LSTM::r, ops::LSTM::bias}) {
    if (values[input].size() == 0) continue;
    const auto blocks = static_cast<size_t>(values[input].shape()[0] * (input == ops::LSTM::bias ? 8 : 4));
    const std::span<std::byte> bytes = values[input].mutable_bytes();
    const size_t block = bytes.size() / blocks;
    for (size_t first = 0; first < blocks; first += 4) {
      std::ranges::swap_ranges(bytes.subspan((first + 1) * block, block), bytes.subspan((first + 2) * block, block));
    }
  }
  launch.compute(values);
}

void skip_last_element(const Launch& launch) {
  const Tensor output = reference::compute(launch.node, launch.inputs())[0];
  launch.buffers.outputs[0]->write(0, output.bytes().first(output.bytes().size() - size_of(output.dtype())));
}

void write_past_the_end(const Launch& launch) {
  launch.compute(launch.inputs());
  launch.buffers.outputs[0]->host_address()[launch.node.output().byte_size()] = std::byte{7};
}

void clobber_input(const Launch& launch) {
  launch.compute(launch.inputs());
  *launch.buffers.inputs[0]->host_address() ^= std::byte{1};
}

struct Fault {
  std::string_view op;
  void (*run)(const Launch&);
};

const std::map<std::string_view, Fault> faults{
    {"gate-order", {"LSTM", swap_gates}},
    {"tanh", {"Tanh", [](const Launch& launch) { launch.compute_with_offset(1e-4); }}},
    {"stale", {"Tanh", [](const Launch& launch) { launch.compute_with_offset(launch.runs); }}},
    {"unwritten", {"Stack", skip_last_element}},
    {"overrun", {"SpaceToBatchNd", write_past_the_end}},
    {"clobber", {"Relu", clobber_input}},
    {"throw", {"Relu", [](const Launch&) { throw DeviceError("the device is out of resources"); }}},
    {"crash", {"Relu", [](const Launch&) { std::signal(SIGSEGV, SIG_DFL), std::raise(SIGSEGV); }}},
    {"hang", {"Relu", [](const Launch&) { pause(); }}},
};

class PlantedBackend final : public Backend {
 public:
  explicit PlantedBackend(Fault fault) : fault_(fault) {}

  std::string name() const override { return "planted"; }
  Description describe() const override { return {{"version", "1"}}; }
  Plan plan(const Node& node) const override {
    if (node.op.name() != fault_.op || node.is_empty()) return reference::make_backend()->plan(node);
    return Recipe{"planted", [node, run = fault_.run]() -> Kernel {
                    return [node, run, runs = 0](const Buffers& buffers) mutable { run({node, buffers, runs++}); };
                  }};
  }

 private:
  Fault fault_;
};

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  using namespace assay;
  if (argc != 2 || !faults.contains(argv[1])) return 2;
  return serve(*make_engine_runtime({std::make_shared<PlantedBackend>(faults.at(argv[1]))}, reference::evaluate,
                                    {.guard = true}));
}
