#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace assay {

// Every error says whose fault it is by its type. Assay's own bugs are std::logic_error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file, an option or an argument that the user must mend.
class BadInput : public Error {
 public:
  using Error::Error;
};

// A graph, or a value given to it, that breaks a validation rule.
class InvalidGraph : public Error {
 public:
  InvalidGraph(std::string rule, const std::string& message)
      : Error(message + " [" + rule + "]"), rule_(std::move(rule)) {}

  // A stable name, such as "space_to_batch.block_divides" or "graph.cycle".
  const std::string& rule() const { return rule_; }

 private:
  std::string rule_;
};

// The stable part of a refusal, by which reports group them.
enum class Why { op, dtype, attribute, shape, layout, device, other };
std::string_view name_of(Why why);

// Valid, but beyond what the engine or a runtime can do.
class Unsupported : public Error {
 public:
  Unsupported(Why why, const std::string& message) : Error(message), why_(why) {}
  Why why() const { return why_; }

 private:
  Why why_;
};

// A device or library failed at work that it had accepted.
class DeviceError : public Error {
 public:
  using Error::Error;
};

// A kernel was seen to misuse memory, whatever values it produced.
class MemoryFault : public Error {
 public:
  enum class Kind { overrun, input_changed, race, uninitialised };

  MemoryFault(Kind kind, const std::string& message) : Error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};
std::string_view name_of(MemoryFault::Kind kind);

}  // namespace assay
