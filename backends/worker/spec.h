#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

// What --backend takes: NAME[:ARG][,key=value...], or exec:COMMAND.
struct BackendSpec {
  enum class Kind {
    reference,  // Assay's reference backend alone.
    builtin,    // Any other of Assay's own backends, or several joined.
    outside,    // Someone else's code.
  };

  std::string typed;  // As the user wrote it.
  std::string label;  // For reports: the value of name=, else `typed`.
  std::string name;   // In lower case. Built-in backends may be joined by '+'.
  std::string argument;
  std::map<std::string, std::string> options;  // Without name=, opset= and precision=.
  std::optional<int64_t> opset;                // At which it is to get its models, if not as they are.
  std::string precision;                       // "tf32", "f16" or "bf16", if it computes f32 layers in that on purpose.
  Kind kind = Kind::outside;

  // BadInput names the cause: an unknown or absent backend, with the cure, or a malformed option.
  static BackendSpec parse(std::string_view text);
};

}  // namespace assay
