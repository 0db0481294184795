#pragma once

#include <functional>
#include <vector>

#include "conformance/case/case.h"
#include "conformance/generate/draw.h"

// An optimiser is wrong where it takes a graph that only resembles its pattern. These are the graphs that differ from
// a case in one thing. They are made from the operators' own descriptions, and know no idiom.
namespace assay {

struct NearMiss {
  std::string_view kind;  // Such as "operand-order".
  std::string place;      // Such as "Pow.B". It is the same in every idiom.
  // It may draw one of several forms, and the result need not be valid.
  std::function<void(Case&, Draw&)> apply;
};

// One for each kind of change and each place where it can be made. The case must be valid.
std::vector<NearMiss> near_misses_of(const Case& source);

// The changed case, with its outputs declared. None if a few tries give no valid one that differs.
std::optional<Case> apply_near_miss(const Case& source, const NearMiss& miss, Draw& draw);

}  // namespace assay
