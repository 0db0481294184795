#pragma once

#include <set>
#include <string>
#include <vector>

#include "reports/result.h"

// When two messages of a backend tell of one failure. For a crash, the first line is how its worker ended.
namespace assay::reports {

// Its words without numbers, paths, element types and `names`, which are what it may quote from a model.
std::set<std::string> own_words(std::string_view message, const std::vector<std::string>& names);

// Whether two messages are one but for those.
bool say_the_same(Status status, const std::string& a, const std::string& b, const std::vector<std::string>& names);

// Whether two long messages of a runtime share at least half the words of the shorter.
bool say_much_the_same(Status status, const std::string& a, const std::string& b);

}  // namespace assay::reports
