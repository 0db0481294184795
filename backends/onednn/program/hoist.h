#pragma once

#include "backends/onednn/program/listing.h"

namespace assay::onednn {

// A listing in two parts: the steps that depend only on constants, and the rest.
struct StagedListing {
  enum class Use {
    setup_only,  // No run touches it.
    constant,    // Runs read it, and it holds the same bytes for all of them.
    variable,
  };

  std::vector<Storage> storages;
  std::vector<Use> uses;
  std::vector<Step> setup;
  std::vector<Block> run;
};

StagedListing hoist_constant_steps(Listing listing);

}  // namespace assay::onednn
