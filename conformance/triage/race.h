#pragma once

#include "conformance/triage/shrink/shrinker.h"

// A race needs its size, and a smaller repro would show it only now and then. So it is not shrunk, and is known by
// its operator and the switches that cure it.
namespace assay {

// Whether its results differ from run to run, and some switch cures that.
bool is_race(const shrink::Failing& failing);

// That of the first node which fails alone. If none does, all of the case's.
Strings racing_operators(const shrink::Failing& race, Target& target);

bool is_of_race(const reports::Trigger& trigger);

}  // namespace assay
