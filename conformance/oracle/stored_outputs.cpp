#include "conformance/oracle/stored_outputs.h"

#include <algorithm>
#include <cmath>

#include "conformance/oracle/random_outputs.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Status;
using reports::Verdict;

std::vector<std::vector<ValuePart>> as_values(const Tensors& tensors) {
  std::vector<std::vector<ValuePart>> values;
  for (const Tensor& tensor : tensors) {
    values.push_back({{.type = std::string(printable(tensor.dtype())), .shape = tensor.shape(), .numbers = tensor}});
  }
  return values;
}

std::string describe_type(const ValuePart& part) {
  const bool is_tensor = !part.shape.empty() || part.numbers.size() > 0 || !part.strings.empty();
  return is_tensor ? text("{}{}", part.type, part.shape) : part.type;
}

// A container's heading gives its length, so values whose parts agree in turn have equally many.
std::optional<Verdict> compare_part_types(const std::string& name, const std::vector<ValuePart>& stored,
                                          const std::vector<ValuePart>& got) {
  for (size_t i = 0; i < std::min(stored.size(), got.size()); ++i) {
    if (stored[i].place == got[i].place && stored[i].type == got[i].type && stored[i].shape == got[i].shape) continue;
    return Verdict::failed(stored[i].type == got[i].type ? Failure::shape : Failure::type,
                           text("{}{} expected {}, got {}{}", name, stored[i].place, describe_type(stored[i]),
                                describe_type(got[i]), stored[i].place == got[i].place ? "" : " at " + got[i].place));
  }
  return std::nullopt;
}

// The first element that differs.
std::optional<std::string> compare_elements(const std::string& name, const ValuePart& stored, const ValuePart& got,
                                            const Tolerance& tolerance) {
  for (int64_t at = 0; at < std::ssize(stored.strings); ++at) {
    if (stored.strings[at] == got.strings[at]) continue;
    return text("{}{}{} expected '{}', got '{}'", name, stored.place, index_at(at, stored.shape), stored.strings[at],
                got.strings[at]);
  }
  for (int64_t at = 0; at < stored.numbers.size(); ++at) {
    if (is_close(stored.numbers, got.numbers, at, tolerance)) continue;
    return text("{}{}{} expected {}, got {}", name, stored.place, index_at(at, stored.numbers.shape()),
                stored.numbers.element_text(at), got.numbers.element_text(at));
  }
  return std::nullopt;
}

}  // namespace

bool is_close(const Tensor& wanted, const Tensor& got, int64_t position, const Tolerance& tolerance) {
  if (!is_float(got.dtype())) return wanted.integer(position) == got.integer(position);
  // ONNX's runner allows bf16 two steps, since one is already more than its usual tolerance.
  const double relative = std::max(tolerance.relative, got.dtype() == DType::bf16 ? 0x1p-6 : 0);
  const double target = wanted.real(position);
  const double value = got.real(position);
  if (!std::isfinite(target)) return value == target || (std::isnan(value) && std::isnan(target));
  return std::abs(value - target) <= tolerance.absolute + relative * std::abs(target);
}

StoredOutputs::StoredOutputs(const PartialModel& model, const Case& stored)
    : ports_(model.outputs),
      is_random_(find_random_outputs(model, stored)),
      tolerance_(stored.tolerance.value_or(Tolerance{})) {}

Verdict StoredOutputs::judge(const DataSet& data, const Tensors& outputs) const {
  return judge_values(as_values(data.stored_outputs.value()), as_values(outputs));
}

Verdict StoredOutputs::judge_encoded(const DataSet& data, const Strings& outputs) const {
  const auto decode = [&](const Strings& encoded) {
    std::vector<Value> values(encoded.size());
    for (size_t i = 0; i < std::min(encoded.size(), ports_.size()); ++i) {
      values[i] = decode_value(encoded[i], ports_[i].kind.value());
    }
    return values;
  };
  try {
    return judge_values(decode(data.encoded_outputs.value()), decode(outputs));
  } catch (const Error& error) {  // The stored ones were decoded when they were loaded.
    return Verdict::failed(Failure::type, text("an output is not what the model declares: {}", error.what()));
  }
}

Verdict StoredOutputs::judge_values(const std::vector<Value>& stored, const std::vector<Value>& outputs) const {
  Verdict verdict;
  if (outputs.size() != stored.size()) {
    verdict.fail(Failure::shape, text("expected {} outputs, got {}", stored.size(), outputs.size()));
  }
  for (size_t i = 0; i < stored.size() && verdict.status != Status::fail; ++i) {
    const std::string& name = ports_[i].name;
    if (const std::optional<Verdict> mismatch = compare_part_types(name, stored[i], outputs[i])) verdict = *mismatch;
    for (size_t part = 0; part < stored[i].size() && verdict.status != Status::fail; ++part) {
      const auto difference = compare_elements(name, stored[i][part], outputs[i][part], tolerance_);
      if (difference && is_random_[i]) {
        verdict = {.status = Status::inconclusive,
                   .reason = text("{} is drawn at random, and ONNX names no generator", name)};
      } else if (difference) {
        verdict.fail(Failure::value, *difference);
      }
    }
  }
  verdict.by_stored_outputs = true;
  return verdict;
}

}  // namespace assay
