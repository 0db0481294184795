#pragma once

#include "conformance/case/case.h"
#include "engine/model/partial.h"
#include "reports/result.h"

namespace assay {

// Whether an element of `got` is as close to `wanted` as ONNX's test runner demands.
bool is_close(const Tensor& wanted, const Tensor& got, int64_t position, const Tolerance& tolerance = {});

// Judges outputs by those that a test folder stores, as ONNX's test runner does.
class StoredOutputs {
 public:
  StoredOutputs() = default;
  StoredOutputs(const PartialModel& model, const Case& stored);

  // The data set must have stored outputs. An output that is drawn at random can pass, but only its type can fail.
  reports::Verdict judge(const DataSet& data, const Tensors& outputs) const;
  reports::Verdict judge_encoded(const DataSet& data, const Strings& outputs) const;

 private:
  using Value = std::vector<ValuePart>;

  reports::Verdict judge_values(const std::vector<Value>& stored, const std::vector<Value>& outputs) const;

  std::vector<PartialModel::Port> ports_;
  std::vector<bool> is_random_;  // By output.
  Tolerance tolerance_;
};

}  // namespace assay
