#pragma once

#include <memory>

#include "engine/base/error.h"
#include "engine/model/partial.h"

namespace assay {

// The model of a case. One that comes from a user's file also remembers the file's bytes until it is edited, so that a
// runtime gets the file untouched, with the parts that a Model cannot hold, such as strings.
class CaseModel {
 public:
  CaseModel() = default;
  CaseModel(Model model) : model_(std::move(model)) {}  // NOLINT(google-explicit-constructor)
  // BadInput if the bytes are no ONNX model.
  static CaseModel of_file(std::string bytes);

  // Of a file, as much as a Model can hold.
  const Model& operator*() const { return file_ ? file_->partial.model : model_; }
  const Model* operator->() const { return &**this; }
  // The same, but Unsupported if a part of the file is missing from it.
  const Model& whole() const;
  // With every input and output, of whatever type.
  PartialModel outline() const;

  // From now on it is no longer the file. Unsupported as for whole().
  Model& edit();
  // To be sent or saved.
  std::shared_ptr<const std::string> bytes() const;

 private:
  struct File {
    std::string bytes;
    PartialModel partial;
    std::optional<Unsupported> missing_part;
  };

  Model model_;
  std::shared_ptr<const File> file_;
};

}  // namespace assay
