#include "conformance/runner/repro_runtime.h"

#include <algorithm>
#include <filesystem>

#include "backends/worker/spec.h"
#include "conformance/runner/python_text.h"
#include "engine/op/schema.h"

namespace assay {
namespace {

using python::string_literal;

// The adapter's settings, which it has put in its description.
class AdapterSettings {
 public:
  explicit AdapterSettings(const reports::BackendReport& backend) : description_(backend.description) {}

  std::string operator[](const std::string& key) const {
    return description_.contains(key) ? description_.at(key) : "";
  }
  // 0 leaves it to the runtime.
  int threads() const { return std::atoi((*this)["threads"].c_str()); }  // NOLINT(cert-err34-c): "auto" is 0.

 private:
  const std::map<std::string, std::string>& description_;
};

bool has_port_in(DTypeSet types, const Case& repro) {
  const auto is_in = [&](const Model::Value& value) { return value.type.dtype && types.contains(*value.type.dtype); };
  return std::ranges::any_of(repro.model->inputs, is_in) || std::ranges::any_of(repro.model->outputs, is_in);
}

RuntimeCode onnxruntime_code(const AdapterSettings& settings, const Case& repro) {
  const std::map<std::string, std::string> levels{
      {"none", "ORT_DISABLE_ALL"}, {"basic", "ORT_ENABLE_BASIC"}, {"extended", "ORT_ENABLE_EXTENDED"}};
  std::string body =
      text("    options = ort.SessionOptions()\n    options.intra_op_num_threads = {}\n", settings.threads());
  if (const auto level = levels.find(settings["optimiser"]); level != levels.end()) {
    body += text("    options.graph_optimization_level = ort.GraphOptimizationLevel.{}\n", level->second);
  }
  if (settings["arena"] == "off") body += "    options.enable_cpu_mem_arena = False\n";
  std::string further;
  const auto is_quantizing = [](const Model::Node& node) {
    return node.op_type.find("Linear") != std::string::npos || node.op_type.find("Integer") != std::string::npos;
  };
  if (settings["accuracy"] == "full" && std::ranges::any_of(repro.model->nodes, is_quantizing)) {
    body +=
        "    # These optimisations give up accuracy on purpose.\n"
        "    options.add_session_config_entry(\"session.qdq_matmulnbits_accuracy_level\", \"1\")\n"
        "    options.add_session_config_entry(\"session.x64quantprecision\", \"1\")\n";
    further = R"(, disabled_optimizers=["DoubleQDQPairsRemover", "WeightBiasQuantization"])";
  }
  if (settings["accuracy"] == "full" && settings["device"] == "CUDAExecutionProvider") {
    further += R"(, provider_options=[{"use_tf32": "0"}])";
  }
  body += text("    session = ort.InferenceSession(model.SerializeToString(), options, [{}], enable_fallback=0{})\n",
               string_literal(settings["device"]), further);
  if (!has_port_in({DType::bf16}, repro))
    return {"import onnxruntime as ort\n", body + "    return lambda feeds: session.run(None, feeds)\n"};
  return {"import ctypes\nimport onnxruntime as ort\n", body + R"(
    def wrap(x):  # NumPy has no bf16.
        return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(x, onnx.helper.np_dtype_to_tensor_dtype(x.dtype))

    def unwrap(y):
        data = ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes())
        return np.frombuffer(data, onnx.helper.tensor_dtype_to_np_dtype(y.element_type())).reshape(y.shape())

    return lambda feeds: [*map(unwrap, session.run_with_ort_values(None, {k: wrap(x) for k, x in feeds.items()}))]
)"};
}

RuntimeCode opencv_code(const AdapterSettings& settings) {
  std::string engine = settings["engine"] == "auto" ? "" : settings["engine"];
  std::ranges::transform(engine, engine.begin(), [](unsigned char letter) { return std::toupper(letter); });
  std::string body = settings.threads() > 0 ? text("    cv2.setNumThreads({})\n", settings.threads()) : "";
  body += text("    net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8){})\n",
               engine.empty() ? "" : text(", getattr(cv2.dnn, {})", string_literal("ENGINE_" + engine)));
  if (settings["fusion"] == "off") body += "    net.enableFusion(False)\n";
  if (settings["winograd"] == "off") body += "    net.enableWinograd(False)\n";
  const bool has_low_ranks = !settings["engine"].empty();  // Both came with OpenCV 5.
  body += text(R"(
    def run(feeds):
        for name, value in feeds.items():
            net.setInput({}, name)
        results = net.forward([output.name for output in model.graph.output])
)",
               has_low_ranks ? "value" : "np.atleast_1d(value)");
  body += has_low_ranks ? "        return results\n"
                        : R"(        ranks = [len(output.type.tensor_type.shape.dim) for output in model.graph.output]
        # A scalar or a vector comes as a matrix.
        return [y.reshape([-1] * n) if n < 2 and y.size in y.shape else y for y, n in zip(results, ranks)]
)";
  return {"import cv2\n", body + "\n    return run\n"};
}

RuntimeCode openvino_code(const AdapterSettings& settings, const BackendSpec& spec) {
  std::string device = spec.options.contains("device") ? spec.options.at("device") : "CPU";
  std::ranges::transform(device, device.begin(), [](unsigned char letter) { return std::toupper(letter); });
  Strings entries;
  if (settings["accuracy"] == "full")
    entries = {R"("INFERENCE_PRECISION_HINT": "f32")", R"("EXECUTION_MODE_HINT": "ACCURACY")"};
  if (device == "CPU") entries.push_back(text(R"("INFERENCE_NUM_THREADS": "{}")", settings.threads()));
  return {
      "import io\nsys.modules[\"openvino.tools.ovc\"] = None  # Its converter would send usage data.\nimport "
      "openvino\n",
      text(R"(    core = openvino.Core()
    settings = {{{}}}
    compiled = core.compile_model(core.read_model(io.BytesIO(model.SerializeToString())), {}, settings)
    return lambda feeds: compiled([*feeds.values()][: len(compiled.inputs)]).to_tuple()
)",
           join(entries), string_literal(device))};
}

// A module or a file with ONNX's backend interface. The script finds the class in it as the adapter does.
RuntimeCode module_code(const AdapterSettings& settings, const BackendSpec& spec) {
  std::string source = spec.argument;
  std::string class_name;
  const size_t colon = source.rfind(':');
  if (colon != std::string::npos && source.substr(colon + 1) == settings["name"]) {
    class_name = settings["name"];
    source.resize(colon);
  }
  const bool is_file = source.ends_with(".py") || source.find('/') != std::string::npos;
  const std::filesystem::path path =
      is_file ? std::filesystem::absolute(source).lexically_normal() : std::filesystem::current_path() / "";
  std::string imports = text("import importlib\nsys.path.insert(0, {})\n", string_literal(path.parent_path().string()));
  imports += is_file ? text(R"(backend = importlib.machinery.SourceFileLoader("backend", {}).load_module())",
                            string_literal(path.string()))
                     : text("backend = importlib.import_module({})", string_literal(source));
  imports += class_name.empty() ? "\n" : text("\nbackend = getattr(backend, {})\n", string_literal(class_name));
  const bool is_prepared = settings["entry_point"].empty();
  const std::string device = string_literal(settings["device"]);
  std::string body = text(
      R"(    owners = [backend, *(c for c in vars(backend).values() if getattr(c, "__module__", "") == backend.__name__)]
    owner = next(owner for owner in owners if hasattr(owner, "{}"))
)",
      is_prepared ? "prepare" : "run_model");
  if (is_prepared) body += text("    prepared = owner.prepare(model, {})\n", device);
  return {imports,
          body + text(R"(
    def run(feeds):
        results = {}
        if hasattr(results, "keys"):
            return [results.get(output.name, y) for output, y in zip(model.graph.output, results.values())]
        return results if isinstance(results, (list, tuple)) else [results]

    return run
)",
                      is_prepared ? "prepared.run([*feeds.values()])" : "owner.run_model(model, [*feeds.values()])")};
}

// The adapters that have no setting which bears on a result.
std::optional<RuntimeCode> fixed_code(std::string_view adapter) {
  if (adapter == "onnx") {
    return RuntimeCode{"import onnx.reference\n", R"(    evaluator = onnx.reference.ReferenceEvaluator(model)
    return lambda feeds: evaluator.run(None, feeds)
)"};
  }
  if (adapter == "tract") {
    return RuntimeCode{"import tempfile\nimport tract\n", R"(    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, f"{folder}/model.onnx")
        plan = tract.onnx().load(f"{folder}/model.onnx").into_model().into_runnable()

    def fetch(y):  # An i64 that came from a shape is symbolic.
        try:
            return y.to_numpy()
        except tract.TractError:
            return y.convert_to(tract.DatumType.I64).to_numpy()

    return lambda feeds: [fetch(y) for y in plan.run([*feeds.values()])]
)"};
  }
  if (adapter == "mnn") {
    return RuntimeCode{"import tempfile\nimport _tools  # MNN's converter.\nimport MNN\n", R"(    F = MNN.expr
    constants = {tensor.name for tensor in model.graph.initializer}
    names = [[v.name for v in values if v.name not in constants] for values in (model.graph.input, model.graph.output)]
    types = [onnx.helper.tensor_dtype_to_np_dtype(v.type.tensor_type.elem_type) for v in model.graph.output]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, f"{folder}/m.onnx")
        _tools.mnnconvert(["mnnconvert", "-f", "ONNX", "--modelFile", f"{folder}/m.onnx", "--MNNModel", f"{folder}/m.mnn"])
        open(f"{folder}/m.mnn").close()  # The converter refuses a model by writing nothing.
        module = MNN.nn.load_module_from_file(f"{folder}/m.mnn", *names, precision_mode=F.PrecisionMode.High)

    def feed(x):  # MNN holds i64 and bool as i32.
        held, kind = (np.float32, F.float) if x.dtype.kind == "f" else (np.int32, F.int)
        return F.const(x.astype(held, order="C"), list(x.shape), F.NCHW, kind)

    def fetch(y, dtype):
        y = F.convert(y, F.NCHW) if y.data_format == F.NC4HW4 else y
        values = np.empty(y.shape, dtype) if 0 in y.shape else np.array(y.read()).reshape(y.shape)
        return values.astype(dtype) if values.dtype == np.int32 and dtype.kind != "f" else values

    return lambda feeds: [*map(fetch, module.forward([*map(feed, feeds.values())]), types)]
)"};
  }
  if (adapter == "iree") {
    return RuntimeCode{
        "import iree.compiler\nimport iree.runtime\nfrom iree.compiler import ir\nfrom iree.compiler.extras import "
        "onnx_importer\n",
        R"(    typed = onnx.shape_inference.infer_shapes(model, data_prop=True)
    typed.graph.name = "main"
    info = onnx_importer.ModelInfo(typed)
    module = info.create_module(context=ir.Context()).operation
    onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-input-demote-f64-to-f32=false"]
    program = iree.compiler.compile_str(str(module), target_backends=["llvm-cpu"], extra_args=flags)
    function = iree.runtime.load_vm_flatbuffer(program, driver="local-sync")["main"]
    types = [onnx.helper.tensor_dtype_to_np_dtype(v.type.tensor_type.elem_type) for v in model.graph.output]

    def run(feeds):  # IREE's integers come back as signed.
        results = function(*feeds.values())
        results = map(np.array, results if len(types) > 1 else [results])
        return [y.view(t) if t.kind == "u" and y.itemsize == t.itemsize else y for y, t in zip(results, types)]

    return run
)"};
  }
  return std::nullopt;
}

RuntimeCode tinygrad_code(const AdapterSettings& settings) {
  return {text("import os\nos.environ[\"DEV\"] = {}\nimport tinygrad.nn.onnx\n", string_literal(settings["device"])),
          R"(    runner = tinygrad.nn.onnx.OnnxRunner(tinygrad.Tensor(model.SerializeToString()))
    return lambda feeds: [y.numpy() for y in runner(feeds).values()]
)"};
}

}  // namespace

std::optional<RuntimeCode> runtime_code(const reports::BackendReport& backend, const Case& repro) {
  const AdapterSettings settings(backend);
  BackendSpec spec;
  try {
    spec = BackendSpec::parse(settings["spec"]);
  } catch (const BadInput&) {  // The label of a runtime in the caller's process.
    return std::nullopt;
  }
  if (repro.is_encoded || has_port_in(dtypes::low_bit, repro)) return std::nullopt;
  if (spec.name == "onnxruntime") return onnxruntime_code(settings, repro);
  if (spec.name == "python" && settings["entry_point"] != "run_node") return module_code(settings, spec);
  // The other adapters convert bf16 and Assay's own operators.
  if (has_port_in({DType::bf16}, repro) ||
      std::ranges::count(repro.model->nodes, assay_domain, &Model::Node::domain) > 0)
    return std::nullopt;
  if (spec.name == "opencv") return opencv_code(settings);
  if (spec.name == "openvino") return openvino_code(settings, spec);
  if (spec.name == "tinygrad") return tinygrad_code(settings);
  return fixed_code(spec.name);
}

}  // namespace assay
