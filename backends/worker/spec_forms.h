#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/worker/spec.h"

namespace assay {

// A kind of SPEC other than a built-in backend.
struct SpecForm {
  enum class Host { python, plugin, command };

  std::string name;
  std::string argument;  // What follows the colon, as help shows it. Empty for a ready adapter, which takes none.
  std::vector<std::string> options;  // A plug-in gets any, and judges them itself.
  std::string summary;
  Host host = Host::python;

  // Such as "python:MODULE_OR_FILE[,device=...]".
  std::string usage() const;
};

const std::vector<SpecForm>& list_spec_forms();
// Null for a built-in backend or an unknown name.
const SpecForm* find_spec_form(std::string_view name);
bool is_hosted_by(const BackendSpec& spec, SpecForm::Host host);

[[noreturn]] void reject_option(const BackendSpec& spec, std::string_view key, std::vector<std::string> known);

}  // namespace assay
