#pragma once

#include "conformance/runner/check_options.h"

namespace assay {

// The command line of `assay check`.
struct CheckArguments {
  CheckOptions options;  // Those that the parser fills in as they are. The rest are as typed:
  Strings backends;
  Strings dtypes;
  Strings suites;
  Strings known;
  Strings fail_on;
  bool no_shipped_known = false;
  std::string shard = "1/1";
  std::optional<double> seconds;
  std::optional<double> timeout_seconds;
};

// BadInput names the argument at fault.
CheckOptions options_of(const CheckArguments& arguments);

}  // namespace assay
