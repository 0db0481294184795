#pragma once

#include "conformance/shrink/shrinker.h"

namespace assay {

// Says so if the errors of `failed`, a trial of the shrinker's smallest case, are those of a shorter mantissa.
std::optional<std::string> precision_note(shrink::Shrinker& shrinker, const Judge& smallest, const Trial& failed);

}  // namespace assay
