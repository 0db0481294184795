// Faults in what a runtime accepts, and those that end or stall it.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "conformance/audit/faults/families.h"
#include "engine/ops/join.h"
#include "engine/ops/matmul.h"

namespace assay::audit {
namespace {

[[noreturn]] void die(int signal) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(signal, SIG_DFL);  // A sanitizer's handler would turn the signal into an exit status.
  std::raise(signal);
  std::abort();
}

Fault crashing(const std::string& op, const std::string& input, bool if_present) {
  return {.kind = "crash-optional-operand",
          .op = op,
          .form = text("{}-{}", if_present ? "with" : "without", input),
          .applies = [=, has_input = has(input)](const Site& site) { return has_input(site) == if_present; },
          .run = crash,
          .needs_worker = true};
}

Fault refusing(const std::string& kind, const std::string& op, Applies applies) {
  return {.kind = kind,
          .op = op,
          .applies = std::move(applies),
          .prepare = [] { throw Unsupported(Why::shape, "the shapes do not fit"); },
          .shows_as = reports::Status::unsupported};
}

bool splits_unevenly(const Site& site) {
  const LayerId id = site.layer.id();
  return site.graph.type({id, 0}) != site.graph.type({id, site.layer.output_count() - 1});
}

bool changes_element_count(const Site& site) { return site.node.inputs.type(0).size() != site.node.output().size(); }

bool reads_a_tensor_twice(const Site& site) {
  const std::vector<OutputSlot>& sources = site.layer.sources();
  return std::set(sources.begin(), sources.end()).size() < sources.size();
}

void add_traps(Faults& all) {
  const auto first = std::ssize(all);
  all.push_back(refusing("padded-size-refused", "SpaceToBatchNd", changes_element_count));
  plant(all, {"SpaceToBatchNd", "BatchToSpaceNd"},
        {.kind = "zero-block-divides",
         .prepare = [] { die(SIGFPE); },
         .overlooked_rule = "block_positive",
         .needs_worker = true});
  all.push_back(crashing("LSTM", "initial_h", false));
  all.back().kind = "absent-state-read";
  std::for_each(all.begin() + first, all.end(), [](Fault& fault) { fault.family = Family::trap; });
}

}  // namespace

Tensors crash(Launch& /*launch*/) { die(SIGSEGV); }

void add_claim_faults(Faults& all) {
  const auto overlook = [&](const Strings& ops, const std::string& rule) {
    plant(all, ops, {.kind = "accepts-invalid", .form = rule, .overlooked_rule = rule});
  };
  overlook({"Concat", "Stack", "Softmax", "ReduceSum", "Gather"}, "axis_range");
  overlook({"Add", "Where"}, "broadcast");
  overlook({"SpaceToBatchNd"}, "block_divides");
  overlook({"LSTM"}, "weights_shape");

  all.push_back(refusing("rejects-valid", "Split", splits_unevenly));
  all.push_back(refusing("rejects-valid", "BatchToSpaceNd", changes_element_count));

  const auto fail = [] { throw DeviceError("the kernel could not be built"); };
  all.push_back({.kind = "claims-then-fails", .op = "Concat", .applies = reads_a_tensor_twice, .prepare = fail});
  all.push_back({.kind = "claims-then-fails",
                 .op = "Relu",
                 .applies = [](const Site& site) { return site.follows("Conv") && site.dtype() == DType::f16; },
                 .prepare = fail,
                 .needs_graph = true});

  all.insert(all.end(), {crashing("LSTM", "P", true), crashing("Conv", "B", false), crashing("Gemm", "C", false)});
  all.push_back({.kind = "pass-never-settles",
                 .op = "Gemm",
                 .applies = [](const Site& site) { return site.follows("Transpose", ops::Gemm::c); },
                 .prepare = [] { pause(); },
                 .needs_graph = true,
                 .needs_worker = true});
  all.push_back({.kind = "kernel-never-ends",
                 .op = "Relu",
                 .applies = [](const Site& site) { return site.shape().size() == 6; },
                 .prepare = [] { pause(); },
                 .needs_worker = true});
  add_traps(all);
}

}  // namespace assay::audit
