#pragma once

#include <map>
#include <string>

#include "conformance/case/case.h"

// The cases that ship with Assay, whose stored outputs come from other frameworks.
namespace assay {

// The names of the cases of each operator, sorted. BadInput if they are not where the program expects them.
std::map<std::string, Strings> list_golden_cases();

// "golden/LSTM/ragged"
std::string golden_id(const std::string& op, const std::string& name);
Case load_golden_case(const std::string& op, const std::string& name);

}  // namespace assay
