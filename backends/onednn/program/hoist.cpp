#include "backends/onednn/program/hoist.h"

#include <algorithm>

namespace assay::onednn {
namespace {

// Finds the storages whose bytes cannot be settled before the first run.
class Variables {
 public:
  explicit Variables(const Listing& listing) : last_write_(listing.storages.size()) {
    for (const Storage& storage : listing.storages) {
      is_variable_.push_back(storage.kind != Storage::Kind::temporary && !storage.value);
    }
    for (const Block& block : listing.blocks) {
      for (const Step& step : block.steps) {
        for (const Argument& written : step.writes) last_write_[written.memory.storage] = steps_.size();
        steps_.push_back(&step);
        if (block.loop) mark_carried(step, *block.loop);
      }
    }
    while (spread()) {
    }
  }

  bool contains(size_t storage) const { return is_variable_[storage]; }

  bool affect(const Step& step) const {
    const auto varies = [&](const Argument& argument) {
      return contains(argument.memory.storage) || argument.memory.advance != Counters{};
    };
    return std::any_of(step.reads.begin(), step.reads.end(), varies) ||
           std::any_of(step.writes.begin(), step.writes.end(), varies);
  }

 private:
  // True if that is news.
  bool mark(size_t storage) {
    const bool is_new = !is_variable_[storage];
    is_variable_[storage] = true;
    return is_new;
  }

  void mark_carried(const Step& step, const Loop& loop) {
    for (const Argument& written : step.writes) {
      if (written.memory.storage < loop.first_local) mark(written.memory.storage);
    }
  }

  bool spread() {
    bool changed = false;
    for (size_t position = 0; position < steps_.size(); ++position) {
      const Step& step = *steps_[position];
      if (!affect(step)) continue;
      for (const Argument& written : step.writes) changed |= mark(written.memory.storage);
      // Were a later write hoisted, it would come before this read.
      for (const Argument& read : step.reads) {
        if (last_write_[read.memory.storage] > position) changed |= mark(read.memory.storage);
      }
    }
    return changed;
  }

  std::vector<const Step*> steps_;
  std::vector<size_t> last_write_;
  std::vector<bool> is_variable_;
};

}  // namespace

StagedListing hoist_constant_steps(Listing listing) {
  using Use = StagedListing::Use;
  const Variables variables(listing);
  StagedListing staged{.storages = std::move(listing.storages)};
  staged.uses.assign(staged.storages.size(), Use::setup_only);
  const auto use_in_run = [&](size_t id) { staged.uses[id] = variables.contains(id) ? Use::variable : Use::constant; };

  for (Block& block : listing.blocks) {
    Block remaining{std::move(block.loop)};
    for (Step& step : block.steps) (variables.affect(step) ? remaining.steps : staged.setup).push_back(std::move(step));
    if (remaining.steps.empty()) continue;

    if (remaining.loop && remaining.loop->control) use_in_run(remaining.loop->control->storage);
    for (const Step& step : remaining.steps) {
      for (const Argument& read : step.reads) use_in_run(read.memory.storage);
      for (const Argument& written : step.writes) use_in_run(written.memory.storage);
    }
    staged.run.push_back(std::move(remaining));
  }
  return staged;
}

}  // namespace assay::onednn
