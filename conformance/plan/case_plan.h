#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "conformance/oracle/judge.h"

namespace assay {

// A case that is yet to be made. Making it is the costly part, and any thread may do that.
struct Ticket {
  std::string id;
  std::function<std::unique_ptr<Judge>()> open;
  bool can_reopen = true;  // Otherwise it hands over a case that it held.
};

// Cases of one kind, such as one suite's for one operator.
struct Series {
  std::function<Ticket()> next;
  int64_t count = 0;
  bool is_endless = false;  // It can go on past its count.
};

struct Shard {
  int64_t number = 1;
  int64_t of = 1;
};

// The cases of a run in their order: the first of every series, then the second of each, and so on. A run that is cut
// short has thus covered them evenly.
class CasePlan {
 public:
  // If `is_timed`, the endless series never end.
  explicit CasePlan(std::vector<Series> series, Shard shard = {}, bool is_timed = false);

  std::optional<Ticket> next();
  // None if it never ends.
  std::optional<int64_t> size() const { return size_; }
  Shard shard() const { return shard_; }

 private:
  std::optional<Ticket> next_of_any_shard();

  std::vector<Series> series_;  // Their counts say what is left.
  Shard shard_;
  std::optional<int64_t> size_;
  size_t turn_ = 0;
  int64_t position_ = 0;
};

}  // namespace assay
