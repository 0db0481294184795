#include "backends/worker/encoded_tensors.h"

#include "engine/base/limits.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

Tensor decode_output(std::string_view bytes) {
  try {
    return parse_tensor(bytes);
  } catch (const PastLimit& error) {
    throw HarnessError(error.what());
  } catch (const Error& error) {
    throw DeviceError(text("an output is no tensor of numbers: {}", error.what()));
  }
}

class EncodingModel final : public PreparedModel {
 public:
  explicit EncodingModel(std::unique_ptr<PreparedModel> model) : model_(std::move(model)) {}

  std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte /*poison*/) override {
    Strings encoded;
    for (const Tensor& input : inputs) encoded.push_back(serialize_tensor(input, ""));
    std::vector<Tensor> outputs;
    for (const std::string& output : run_encoded(encoded)) outputs.push_back(decode_output(output));
    return outputs;
  }

  Strings run_encoded(std::span<const std::string> inputs) override { return model_->run_encoded(inputs); }
  Strings implementations() const override { return model_->implementations(); }

 private:
  std::unique_ptr<PreparedModel> model_;
};

}  // namespace

std::unique_ptr<PreparedModel> with_encoded_tensors(std::unique_ptr<PreparedModel> model) {
  return std::make_unique<EncodingModel>(std::move(model));
}

}  // namespace assay
