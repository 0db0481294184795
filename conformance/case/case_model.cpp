#include "conformance/case/case_model.h"

#include "engine/model/onnx.h"

namespace assay {
namespace {

PartialModel outline_of(Model model) {
  PartialModel outline{std::move(model)};
  for (const Model::Value& input : outline.model.inputs) outline.inputs.push_back({input.name, ValueKind::tensor});
  for (const Model::Value& output : outline.model.outputs) outline.outputs.push_back({output.name, ValueKind::tensor});
  return outline;
}

}  // namespace

CaseModel CaseModel::of_file(std::string bytes) {
  File file{std::move(bytes)};
  try {
    file.partial = outline_of(parse_model(file.bytes));
  } catch (const Unsupported& error) {
    file.partial = parse_model_partly(file.bytes);
    file.missing_part = error;
  }
  CaseModel read;
  read.file_ = std::make_shared<const File>(std::move(file));
  return read;
}

const Model& CaseModel::whole() const {
  if (file_ && file_->missing_part) throw Unsupported(*file_->missing_part);
  return **this;
}

PartialModel CaseModel::outline() const { return file_ ? file_->partial : outline_of(model_); }

Model& CaseModel::edit() {
  if (file_) model_ = whole();
  file_.reset();
  return model_;
}

std::shared_ptr<const std::string> CaseModel::bytes() const {
  if (file_) return {file_, &file_->bytes};
  return std::make_shared<const std::string>(serialize_model(model_));
}

}  // namespace assay
