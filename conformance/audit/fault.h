#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conformance/audit/launch.h"
#include "reports/result.h"

namespace assay::audit {

enum class Family {
  reported,    // Modelled on public bug reports against inference runtimes.
  trap,        // Mistakes that other engines shipped in the layers of `ai.assay`, LSTM and custom kernels.
  stale,       // What a prepared model wrongly keeps from a run at another shape.
  branch,      // Mistakes in control flow and in calls of functions.
  attention,   // Mistakes in attention kernels, their caches and their packed weights.
  mechanical,  // Derived from each operator's definition.
  pair,        // Two mechanical faults at once. They are no part of the score.
};
std::string_view name_of(Family family);

using Applies = std::function<bool(const Site&)>;
using FaultyKernel = std::function<Tensors(Launch&)>;
using FaultyRun = std::function<Tensors(const ModelRun&)>;

// Replaces the first occurrence in one of the files of the example custom layers.
struct SourceEdit {
  std::string file;
  std::string from;
  std::string to;
};

// One way to make a correct backend wrong. Where it does not apply, the backend stays correct.
struct Fault {
  std::string kind;
  std::string op;    // The operator whose layers go wrong. "Output" stands for a model's outputs.
  std::string form;  // Tells apart several faults of one kind in one operator.
  Applies applies;   // Null: to every layer of the operator.

  // It has one of these.
  FaultyKernel run;
  std::function<void()> prepare;  // Throws, crashes or hangs.
  std::string overlooked_rule;    // A model that breaks it gets numbers, or with `prepare` that.
  std::optional<SourceEdit> edit;
  FaultyRun run_model;  // For the whole of every model that has the operator, or with no `op` of every model.

  Family family = Family::reported;
  bool needs_graph = false;   // It takes several layers, so every case of the graph suite bears on it.
  bool needs_size = false;    // Its repro cannot be small.
  bool needs_worker = false;  // It ends the process, hangs, or runs on a device.
  // A run shows these two kinds of verdict, but makes no finding of them.
  std::optional<reports::Status> shows_as;

  // "attribute-ignored/Conv/strides"
  std::string name() const;
  bool applies_to(const Site& site) const;
};
using Faults = std::vector<Fault>;

// Every fault, the pairs too.
const Faults& all_faults();
// One for each kind of verdict, wrong in every layer of its operator. They can be served, but are too easy to score.
const Faults& obvious_faults();

}  // namespace assay::audit
