#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "backends/worker/remote_runtime.h"
#include "engine/model/onnx.h"

#define EXPECT_ERROR(Type, statement, words) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<Type>(::testing::HasSubstr(words)))

namespace assay {

using Tensors = std::vector<Tensor>;

inline std::unique_ptr<Runtime> start(const std::string& spec,
                                      std::chrono::milliseconds deadline = std::chrono::minutes(1)) {
  return start_worker(BackendSpec::parse(spec), {.deadline = deadline});
}

inline Tensors run_once(Runtime& runtime, std::string_view model, const Tensors& inputs = {}) {
  return runtime.prepare(model, inputs)->run(inputs, std::byte{0xA5});
}

inline std::string unary_model(const std::string& op_type, const TensorType& type) {
  const DeclaredType declared = DeclaredType::exactly(type);
  return serialize_model({.opsets = {{"", 17}},
                          .inputs = {{"x", declared}},
                          .outputs = {{"y", declared}},
                          .nodes = {{.op_type = op_type, .inputs = {"x"}, .outputs = {"y"}}}});
}

// A scalar, an empty tensor and a matrix of each element type.
inline Tensors tensors_of_every_type() {
  Tensors tensors;
  for (const DType dtype : all_dtypes) {
    tensors.push_back(Tensor::of_reals({dtype, {}}, {1}));
    tensors.emplace_back(TensorType{dtype, {2, 0}});
    tensors.push_back(Tensor::of_reals({dtype, {2, 3}}, {1, 1, 0, 1, 0, 0}));
  }
  return tensors;
}

struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directory(path); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::filesystem::path path = std::filesystem::temp_directory_path() / text("assay worker {}", getpid());
};

}  // namespace assay
