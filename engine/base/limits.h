#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "engine/base/error.h"

// How large an input may be.
namespace assay {

enum class Limit { file, rank, elements, nodes, nesting, message };

// An input that may well be valid, and that a higher limit would let in.
class PastLimit : public BadInput {
 public:
  using BadInput::BadInput;
};

// A value for each limit, at first its default.
class Limits {
 public:
  Limits();

  int64_t operator[](Limit limit) const { return values_.at(static_cast<size_t>(limit)); }
  // All three throw BadInput for an unknown name, or a value that the limit cannot have.
  void set(Limit limit, int64_t value);
  void set(std::string_view name, int64_t value);
  // NAME=N, where N may end in K, M or G for powers of 1024.
  void set(std::string_view assignment);

 private:
  std::array<int64_t, static_cast<size_t>(Limit::message) + 1> values_{};
};

// While it lives, the thread that made it has these limits in place of those of the process. A thread that it starts
// needs a scope of its own.
class LimitScope {
 public:
  explicit LimitScope(const Limits& limits);
  LimitScope(const LimitScope&) = delete;
  LimitScope& operator=(const LimitScope&) = delete;
  ~LimitScope();

 private:
  Limits limits_;
  Limits* outer_;
};

// The rest of this file is about the limits of the calling thread: those of its innermost scope, or else those of the
// process. Change the limits of the process only before other threads start.
const Limits& current_limits();
int64_t limit_of(Limit limit);
bool is_within(Limit limit, uint64_t amount);
// As in "the file has 5 bytes, past the limit of 4; raise it with --limit file=N".
std::string past_limit(Limit limit, std::string_view subject, uint64_t amount);
// Throws PastLimit with that message.
void require_within(Limit limit, std::string_view subject, uint64_t amount);

// As Limits::set().
void set_limit(Limit limit, int64_t value);
void set_limit(std::string_view name, int64_t value);
void set_limit(std::string_view assignment);

// By name, those that are not at their defaults.
std::map<std::string, int64_t> changed_limits();
void reset_limits();
// "file=2G, rank=32, ..."
std::string describe_limits();

}  // namespace assay
