#pragma once

#include "reports/report.h"

// Files of known failures. docs/findings.md describes them.
namespace assay::reports {

// A model and the inputs of each data set, as the bytes of their ONNX files.
struct EmbeddedCase {
  std::string model;
  std::vector<std::vector<std::string>> inputs;

  bool operator==(const EmbeddedCase&) const = default;
};

// The keys of a backend's description that can narrow an entry.
inline constexpr std::array<std::string_view, 4> scope_keys{"version", "device", "driver", "isa"};

struct KnownFailure {
  std::string id;
  std::string because;
  std::string backend;  // The runtime's own name.
  std::string options;  // Those with which the repro fails.
  // For some of the scope_keys, patterns of which one must match. `*` stands for any text.
  std::map<std::string, std::vector<std::string>> scope;

  std::vector<std::string> ops;
  Status status = Status::fail;
  std::string reason;
  std::string smallest;
  std::string trigger;
  std::vector<Trigger> conditions;  // At least one.
  std::optional<Bounds> bounds;     // Older files have none. They are then learned from the repro.
  bool is_flaky = false;            // Its repro may pass, and that proves nothing.
  // To be run in turn; the last one fails. Empty for someone else's file, whose hash is then the condition.
  std::vector<EmbeddedCase> repro;

  // For a backend's description, with its "name". Of joined backends, any one may match.
  bool applies_to(const std::map<std::string, std::string>& description) const;
  bool operator==(const KnownFailure&) const = default;
};

// Throws std::invalid_argument, which names the entry and the key at fault.
std::vector<KnownFailure> parse_known_failures(std::string_view text);
std::string to_json(const std::vector<KnownFailure>& failures);

}  // namespace assay::reports
