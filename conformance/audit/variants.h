#pragma once

#include "conformance/audit/emulation/style.h"
#include "engine/backend/runtime.h"
#include "engine/session/options.h"

namespace assay::audit {

// A correct backend whose results differ from the reference's.
struct Variant {
  std::string name;
  Style style;
  SessionOptions session;
  reports::Grade grade = reports::Grade::standard;  // It must not be given a looser one.

  std::unique_ptr<Runtime> open() const;
};
const std::vector<Variant>& all_variants();

}  // namespace assay::audit
