#pragma once

#include <map>

#include "reports/report.h"

namespace assay {

// For models that are checked layer by layer: on each backend, the first layer that is wrong, those that got no
// verdict, and the verdict on the whole.
class LayerDigest {
 public:
  void add(const reports::Result& result);
  void say_all() const;

 private:
  struct Unjudged {
    std::string first_reason;
    std::vector<std::string> layers;
  };
  struct Entry {
    int layers = 0;
    int right = 0;
    std::vector<std::string> wrong;
    std::map<std::string, Unjudged> unjudged;  // By "refused OPERATOR" or "inconclusive OPERATOR".
    reports::Counts groups;
    std::string first_wrong_group;
    reports::Counts variations;
    std::string first_wrong_variation;
    std::optional<reports::Verdict> whole;
  };

  std::map<std::string, Entry> entries_;  // By "MODEL on BACKEND".
};

}  // namespace assay
