#pragma once

#include <optional>

#include "conformance/case/case.h"
#include "conformance/oracle/evaluator.h"
#include "reports/result.h"

// A measured budget, for a graph whose derived one is too wide to prove anything, as after many quantizations.
// The graph runs several times, and each time every layer's results stray in another way. A backend must be about as
// near to the mean of those runs as they are themselves.
namespace assay {

// A tensor that a right backend might give for the expected one, or one that is a little less accurate.
Tensor stray(const Expected& expected, uint64_t seed);

class Spread {
 public:
  // None if the runs disagree in more than their numbers: in a shape, or in what is infinite or NaN.
  static std::optional<Spread> measure(const Graph& graph, const Tensors& inputs, Assumptions assumptions);

  // Inconclusive if the runs differ so much that being like them proves little.
  reports::Verdict judge(const Strings& names, const Tensors& outputs) const;

  // The conventions that had a bearing on a run.
  ConventionSet consulted() const { return consulted_; }

 private:
  // How far a tensor lies from the mean.
  struct Distance {
    double typical = 0;  // The root mean square.
    double largest = 0;
    int64_t farthest = 0;  // The position of that element.
    double gain = 0;       // Its size against that of the runs: 0.2 if it is 20% too large throughout.
  };

  struct Output {
    TensorType type;
    std::vector<double> mean;
    double size = 0;      // The mean's root mean square.
    double run_size = 0;  // That of a run, on average.
    Distance allowed;
    bool always_varies = true;

    static std::optional<Output> of(const Tensors& runs, double deviations);
    Distance distance_to(const Tensor& tensor, double factor = 1) const;
    reports::Verdict judge(const std::string& name, const Tensor& got) const;
  };

  std::vector<Output> outputs_;
  ConventionSet consulted_;
};

}  // namespace assay
