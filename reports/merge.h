#pragma once

#include <functional>
#include <istream>
#include <memory>

#include "reports/folding.h"

namespace assay::reports {

struct ShardFiles {
  std::string name;  // Its folder, for messages.
  Report report;
  std::unique_ptr<std::istream> results;
};

// Makes of the shards of a run what one machine would have written. It needs no backend, and holds no result.
class Merger {
 public:
  // BadReport names the shards that are missing, repeated, incomplete or of another run.
  explicit Merger(std::vector<ShardFiles> shards);

  // Takes the shards' cases in turn, which is the order of the whole run. `write` gets each line of results.jsonl,
  // without its line end. BadReport if a shard's results are not those that its report counts.
  void run(const std::function<void(std::string_view)>& write);

  // Incomplete until run() has ended.
  const Report& report() const { return merged_; }
  // The name of the shard that holds the repro of a merged finding, or of one of its members.
  const std::string& source_of(const Finding& finding) const { return sources_.at(finding.id); }
  // Where the shards' machines differed.
  const std::vector<std::string>& remarks() const { return remarks_; }

 private:
  class Stream;

  void join_headings();
  // Returns the finding among `findings_` that it has joined or become.
  const Finding& adopt(const ShardFiles& shard, Finding finding);

  std::vector<ShardFiles> shards_;  // By number.
  Report merged_;
  std::vector<Finding> findings_;  // Unfolded, until the results have been read.
  ListedIds listed_ids_;
  std::map<std::string, std::string> sources_;
  std::vector<std::string> remarks_;
};

}  // namespace assay::reports
