#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "engine/base/error.h"

// How large an input may be. The limits are those of the whole process: change them before other threads start.
namespace assay {

enum class Limit { file, rank, elements, nodes, nesting, message };

// An input that may well be valid, and that a higher limit would let in.
class PastLimit : public BadInput {
 public:
  using BadInput::BadInput;
};

int64_t limit_of(Limit limit);
bool is_within(Limit limit, uint64_t amount);
// As in "the file has 5 bytes, past the limit of 4; raise it with --limit file=N".
std::string past_limit(Limit limit, std::string_view subject, uint64_t amount);
// Throws PastLimit with that message.
void require_within(Limit limit, std::string_view subject, uint64_t amount);

// All three throw BadInput for an unknown name, or a value that the limit cannot have.
void set_limit(Limit limit, int64_t value);
void set_limit(std::string_view name, int64_t value);
// NAME=N, where N may end in K, M or G for powers of 1024.
void set_limit(std::string_view assignment);

// By name, those that are not at their defaults.
std::map<std::string, int64_t> changed_limits();
void reset_limits();
// "file=2G, rank=32, ..."
std::string describe_limits();

}  // namespace assay
