#pragma once

#include <filesystem>
#include <map>

#include "reports/result.h"

namespace assay {

// For models that are checked layer by layer: on each backend, the first layer that is wrong and those it refuses.
class LayerDigest {
 public:
  explicit LayerDigest(std::vector<std::filesystem::path> paths) : paths_(std::move(paths)) {}

  void add(const reports::Result& result);
  void say_all() const;

 private:
  struct Refused {
    std::string first_reason;
    std::vector<std::string> layers;
  };
  struct Entry {
    int layers = 0;
    std::vector<std::string> wrong;
    std::map<std::string, Refused> refused;  // By operator.
  };

  std::vector<std::filesystem::path> paths_;
  std::map<std::string, Entry> entries_;  // By "MODEL on BACKEND".
};

}  // namespace assay
