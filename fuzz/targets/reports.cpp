#include "fuzz/target.h"
#include "reports/json.h"

namespace assay::fuzz {

void fuzz_reports(std::string_view bytes) { reports::list_repros(bytes); }

}  // namespace assay::fuzz
