#pragma once

#include <string>

#include "reports/result.h"

namespace assay {

// Something about a case that Assay cannot vouch for. A failure that it could explain is not held against a backend.
struct Doubt {
  enum class Kind {
    unknown_opset,     // An operator may mean something else than in the newest opset that Assay knows.
    stale_shape,       // The model declares a shape that is not true, and a runtime may rely on that.
    undefined_result,  // Such as an integer quotient by zero, for which a runtime may raise an error or trap.
    open_rule,         // It breaks a rule of Assay's on which ONNX is silent, so no result is prescribed.
    hidden_draws,      // Values, and even shapes, depend on random numbers that Assay does not get to see.
    close_call,        // Rounding or a tie may decide which branch is taken, or which elements are selected.
    guessed_inputs,    // Assay drew them, and the reference cannot tell whether the model takes them.
  };

  Kind kind;
  std::string words;

  bool explains(const reports::Verdict& failure) const;
  // The failure as an inconclusive verdict, which keeps what happened.
  reports::Verdict excuse(const reports::Verdict& failure) const;
};

}  // namespace assay
