#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "conformance/oracle/expected_case.h"

namespace assay {

// A case that is yet to be made. Making it is the costly part, and any thread may do that.
struct PendingCase {
  std::string id;
  std::function<std::unique_ptr<ExpectedCase>()> open;
  bool can_reopen = true;   // Otherwise it hands over a case that it held.
  std::string path;         // The user's file or folder that it comes from.
  bool is_further = false;  // See further_cases.h.
};

// Cases of one kind, such as one suite's for one operator.
struct Series {
  std::function<PendingCase()> next;
  int64_t count = 0;
  bool is_endless = false;  // It can go on past its count.
};

struct Shard {
  int64_t number = 1;
  int64_t of = 1;
};

// Cases that depend on the results of those before them.
class Sequel {
 public:
  // Runs a case that is no part of this run, and gives each backend's result.
  using Probe = std::function<std::vector<reports::Result>(const PendingCase&)>;

  virtual ~Sequel() = default;
  // Each backend's result of one case.
  virtual void see(const std::vector<reports::Result>& results) = 0;
  // This shard's next cases, once it has seen all the earlier ones. None at the end.
  virtual std::vector<Series> next_round(const Probe& probe) = 0;
};

// The cases of a run in their order: the first of every series, then the second of each, and so on. A run that is cut
// short has thus covered them evenly.
class CasePlan {
 public:
  // If `is_timed`, the endless series never end.
  explicit CasePlan(std::vector<Series> series, Shard shard = {}, bool is_timed = false);

  std::optional<PendingCase> next();
  // None if it never ends. A sequel's cases come on top.
  std::optional<int64_t> size() const { return size_; }
  Shard shard() const { return shard_; }

  void follow_with(std::unique_ptr<Sequel> sequel, Sequel::Probe probe);
  // Of every case, in the plan's order.
  void see(const std::vector<reports::Result>& results);
  // For a plan that has run out, and has seen all its results. Returns whether it has more cases now.
  bool extend();

 private:
  std::optional<PendingCase> next_of_any_shard();

  std::vector<Series> series_;  // Their counts say what is left.
  Shard shard_;
  std::optional<int64_t> size_;
  size_t turn_ = 0;
  int64_t position_ = 0;
  std::unique_ptr<Sequel> sequel_;
  Sequel::Probe probe_;
  bool is_in_sequel_ = false;
};

}  // namespace assay
