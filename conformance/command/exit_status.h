#pragma once

namespace assay {

// Users' scripts depend on these numbers.
enum class ExitStatus { clean = 0, failed = 1, bad_input = 2, incomplete = 3 };

}  // namespace assay
