#include <cstdlib>

#include "backends/worker/tests/fixtures.h"
#include "engine/base/file.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

// The model's one operator names the method that runs it.
constexpr std::string_view scripted_backend = R"(
import ctypes, os, sys, unittest
import numpy as np
import onnx.backend.base
from onnx.backend.base import Backend

__version__ = "4.2"
print("importing")

class Model:
    def __init__(self, name): self.run = getattr(self, name)
    def echo(self, inputs):
        print("Python"); os.write(1, b"descriptor"); ctypes.CDLL(None).puts(b"C"); sys.stdin.read()
        return inputs
    def doubled(self, inputs): return [inputs[0] + inputs[0]]
    def odd(self, inputs): return np.arange(6, dtype=">i2").reshape(2, 3).T, 1.5
    def bare(self, inputs): return inputs[0]
    def named(self, inputs): return {"y": inputs[0]}
    def words(self, inputs): return ["text"]
    def fail(self, inputs): raise ValueError("no luck")
    def scribble(self, inputs): inputs[0] += 1; return inputs
    def skip(self, inputs): raise unittest.SkipTest("not today")
    def leave(self, inputs): sys.exit(4)
    def crash(self, inputs): print("about to"); ctypes.string_at(0)

class Scripted(Backend):
    @classmethod
    def supports_device(cls, device): return device != "NPU"
    @classmethod
    def prepare(cls, model, device): return Model(model.graph.node[0].op_type)
)";

class Python : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::system(
            "python3 -c 'import importlib.util as u; exit(not all(map(u.find_spec, [\"onnx\", \"onnxruntime\"])))'") !=
        0) {
      GTEST_SKIP() << "needs a python3 with onnx and onnxruntime, as scripts/test makes";
    }
  }

  std::string spec_of(std::string_view source) const {
    write_file(folder_.path / "mine.py", source);
    return "python:" + (folder_.path / "mine.py").string();
  }

  static Tensors run(Runtime& runtime, const std::string& op_type, const Tensor& input) {
    return run_once(runtime, unary_model(op_type, input.type()), {input});
  }

  ScratchFolder folder_;
  Tensor x_ = Tensor::of_reals({DType::f32, {2}}, {-1, 2});
};

TEST_F(Python, OutputsComeBackAsTheBackendGaveThem) {
  const auto runtime = start(spec_of(scripted_backend) + ",device=CUDA");
  EXPECT_EQ(runtime->info().name, "mine");
  EXPECT_EQ(runtime->info().description.at("version"), "4.2");
  EXPECT_EQ(runtime->info().description.at("device"), "CUDA");

  const Tensors all = tensors_of_every_type();
  EXPECT_EQ(run_once(*runtime, unary_model("echo", x_.type()), all), all);
  const TensorType bf16{DType::bf16, {1}};
  EXPECT_EQ(run(*runtime, "doubled", Tensor::of_reals(bf16, {1.5})), Tensors{Tensor::of_reals(bf16, {3})});
  EXPECT_EQ(run(*runtime, "odd", x_), (Tensors{Tensor::of_integers({DType::i16, {3, 2}}, {0, 3, 1, 4, 2, 5}),
                                               Tensor::of_reals({DType::f64, {}}, {1.5})}));
  EXPECT_EQ(run(*runtime, "bare", x_), Tensors{x_});
  EXPECT_EQ(run(*runtime, "named", x_), Tensors{x_});
}

TEST_F(Python, EachKindOfTroubleHasItsError) {
  const auto runtime = start(spec_of(scripted_backend) + ":Scripted");
  EXPECT_ERROR(Unsupported, run(*runtime, "Conv", x_), "no attribute 'Conv'");
  EXPECT_ERROR(DeviceError, run(*runtime, "fail", x_), "ValueError: no luck");
  EXPECT_ERROR(DeviceError, run(*runtime, "words", x_), "no tensor of numbers");
  EXPECT_ERROR(DeclinedAtRun, run(*runtime, "skip", x_), "SkipTest: not today");
  EXPECT_ERROR(MemoryFault, run(*runtime, "scribble", x_), "changed input 0");
  EXPECT_ERROR(WorkerCrashed, run(*runtime, "leave", x_), "status 4");
  EXPECT_ERROR(WorkerCrashed, run(*runtime, "crash", x_), "about to\nFatal Python error: Segmentation fault");
  EXPECT_EQ(run(*runtime, "bare", x_), Tensors{x_});
}

TEST_F(Python, SaysWhyABackendCannotBeLoaded) {
  EXPECT_ERROR(BadInput, start("python:no_such_module"), "No module named 'no_such_module'");
  EXPECT_ERROR(BadInput, start("python:no/such.py"), "no/such.py: no such file");
  EXPECT_ERROR(BadInput, start(spec_of("\n1 / 0")), "mine.py\", line 2");
  EXPECT_ERROR(BadInput, start(spec_of("")), "has no prepare(model, device)");
  EXPECT_ERROR(BadInput, start(spec_of("class A: prepare = 1\nclass B(A): pass")), "has the backends A, B");
  EXPECT_ERROR(BadInput, start(spec_of(scripted_backend) + ",device=NPU"), "does not support the device NPU");
}

TEST_F(Python, TakesAnInstalledModuleUnchanged) {
  EXPECT_THAT(run(*start("python:onnxruntime.backend"), "Relu", x_).at(0).reals(), ElementsAre(0, 2));
}

TEST_F(Python, OnnxRuntimeRunsEveryType) {
  const auto runtime = start("onnxruntime,provider=CPUExecutionProvider,optimiser=none");
  EXPECT_EQ(runtime->info().description.at("optimiser"), "none");
  EXPECT_THAT(run(*runtime, "Relu", x_).at(0).reals(), ElementsAre(0, 2));
  EXPECT_ERROR(Unsupported, run(*runtime, "NoSuchOperator", x_), "NoSuchOperator");
  for (const Tensor& tensor : tensors_of_every_type()) {
    EXPECT_EQ(run(*runtime, "Identity", tensor), Tensors{tensor}) << printable(tensor.type());
  }
}

TEST_F(Python, EncodedValuesGoThereAndBack) {
  const std::vector<std::string> encoded{serialize_tensor(x_, "")};
  for (const std::string& spec : {spec_of(scripted_backend), std::string("onnxruntime")}) {
    const auto runtime = start(spec);
    EXPECT_TRUE(runtime->info().takes_encoded_values);
    EXPECT_FALSE(runtime->info().poisons_outputs);
    const auto model = runtime->prepare(unary_model(spec == "onnxruntime" ? "Identity" : "bare", x_.type()), {});
    write_file(folder_.path / "y.pb", model->run_encoded(encoded).at(0));
    EXPECT_EQ(load_tensor(folder_.path / "y.pb"), x_);
  }
}

TEST_F(Python, OnnxRuntimeNamesItsChoicesAndItsPackage) {
  EXPECT_ERROR(BadInput, start("onnxruntime,optimiser=9"), "none, basic, extended, all");
  EXPECT_ERROR(BadInput, start("onnxruntime,provider=abacus"), "cpu");

  write_file(folder_.path / "sitecustomize.py", "import sys; sys.modules['onnxruntime'] = None");
  setenv("PYTHONPATH", folder_.path.c_str(), 1);
  EXPECT_ERROR(BadInput, start("onnxruntime"), "-m pip install onnxruntime");
  unsetenv("PYTHONPATH");
}

}  // namespace
}  // namespace assay
