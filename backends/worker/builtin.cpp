#include "backends/worker/builtin.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <sstream>

#include "backends/plugin/plugin.h"
#include "backends/reference/reference.h"
#include "backends/worker/launch.h"
#include "engine/base/error.h"
#include "engine/base/suggestion.h"
#include "engine/session/engine_runtime.h"

#ifdef ASSAY_HAS_ONEDNN
#include "backends/onednn/onednn.h"
#endif
#ifdef ASSAY_HAS_OPENCL
#include "backends/opencl/custom/config/layer_file.h"
#include "backends/opencl/opencl.h"
#endif

namespace assay {
namespace {

struct Entry {
  std::string name;
  std::vector<std::string> options;
  std::string packages;  // What a build needs in order to have it.
  std::shared_ptr<Backend> (*make)(const BackendSpec&,
                                   const SessionOptions&) = nullptr;  // Null if this build lacks it.
  std::vector<std::string> (*list_devices)() = nullptr;               // Null if it runs on the host.
  std::string driver_advice;

  std::string build_advice() const { return text("this build lacks it: install {} and build again", packages); }
};

[[maybe_unused]] std::string option(const BackendSpec& spec, const std::string& key) {
  const auto found = spec.options.find(key);
  return found == spec.options.end() ? "" : found->second;
}

[[maybe_unused]] std::optional<int> number_option(const BackendSpec& spec, const std::string& key) {
  const std::string word = option(spec, key);
  if (word.empty()) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || *end != '\0') throw BadInput(text("{}={}: expected a whole number", key, word));
  return number;
}

Entry reference_entry() {
  return {.name = "reference",
          .make = [](const BackendSpec&, const SessionOptions&) { return reference::make_backend(); }};
}

Entry onednn_entry() {
  Entry entry{.name = "onednn", .options = {"isa", "threads"}, .packages = "libdnnl-dev"};
#ifdef ASSAY_HAS_ONEDNN
  entry.make = [](const BackendSpec& spec, const SessionOptions&) {
    return onednn::make_backend({.isa = option(spec, "isa"), .threads = number_option(spec, "threads")});
  };
#endif
  return entry;
}

#ifdef ASSAY_HAS_OPENCL
std::shared_ptr<Backend> make_opencl(const BackendSpec& spec, const SessionOptions& session) {
  opencl::Options options{.device = option(spec, "device"), .guard = session.guard, .vary = session.guard};
  options.most_simulated_elements = number_option(spec, "elements").value_or(options.most_simulated_elements);
  const auto is_on = [&](const char* name, bool by_default) {
    const std::string word = lower_case(option(spec, name));
    if (!word.empty() && word != "on" && word != "off") throw BadInput(text("{}={}: expected on or off", name, word));
    return word.empty() ? by_default : word == "on";
  };
  options.fall_back = is_on("fallback", true);
  options.zero_outputs = is_on("zeroed", false);
  if (const std::string path = option(spec, "layers"); !path.empty()) {
    custom::LayerFile file = custom::load_layer_file(path);
    for (const std::string& warning : file.warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
    options.layers = std::move(file.layers);
  }
  return opencl::make_backend(options);
}
#endif

Entry opencl_entry() {
  Entry entry{.name = "opencl",
              .options = {"device", "elements", "layers", "fallback", "zeroed"},
              .packages = "ocl-icd-opencl-dev and opencl-clhpp-headers"};
#ifdef ASSAY_HAS_OPENCL
  entry.make = make_opencl;
  entry.list_devices = opencl::list_devices;
  entry.driver_advice = "there is no OpenCL device: install pocl-opencl-icd, or your device's driver";
#endif
  return entry;
}

const std::vector<Entry>& entries() {
  static const std::vector<Entry> table{reference_entry(), onednn_entry(), opencl_entry()};
  return table;
}

const Entry& entry_named(const std::string& name, const BackendSpec& spec) {
  if (const auto found = std::ranges::find(entries(), name, &Entry::name); found != entries().end()) return *found;
  if (find_spec_form(name) != nullptr) {
    throw BadInput(text("backend '{}': {} runs whole models in a worker, and only built-in backends can be used here",
                        spec.typed, name));
  }
  std::vector<std::string> known;
  for (const Entry& entry : entries()) known.push_back(entry.name);
  for (const SpecForm& form : list_spec_forms()) known.push_back(form.name);
  throw BadInput(text("unknown backend '{}'; {}", name, suggestion(name, known, "the backends are " + join(known))));
}

std::vector<const Entry*> joined_entries(const BackendSpec& spec) {
  std::vector<const Entry*> joined;
  std::istringstream names(spec.name + "+");
  for (std::string name; std::getline(names, name, '+');) {
    const Entry& entry = entry_named(name, spec);
    if (entry.make == nullptr) throw BadInput(text("backend '{}' is absent; {}", name, entry.build_advice()));
    if (std::ranges::count(joined, &entry) != 0) throw BadInput(text("backend '{}' names {} twice", spec.typed, name));
    joined.push_back(&entry);
  }
  if (!spec.argument.empty()) {
    throw BadInput(text("backend '{}': {} takes no argument; options follow a comma", spec.typed, spec.name));
  }
  return joined;
}

// Every option that none of the backends takes must be the session's.
SessionOptions session_options(const BackendSpec& spec, SessionOptions options) {
  std::vector<std::string> known;
  for (const Entry* entry : joined_entries(spec))
    known.insert(known.end(), entry->options.begin(), entry->options.end());
  for (const auto& [key, value] : spec.options) {
    if (std::ranges::count(known, key) != 0 || options.set(key, value)) continue;
    std::ranges::copy(SessionOptions::keys(), std::back_inserter(known));
    reject_option(spec, key, known);
  }
  return options;
}

OpenBackends open_with(const BackendSpec& spec, const SessionOptions& defaults) {
  OpenBackends opened{.options = session_options(spec, defaults)};
  adopt_worker_environment();
  for (const Entry* entry : joined_entries(spec)) opened.backends.push_back(entry->make(spec, opened.options));
  return opened;
}

BuiltinBackend look_for(const Entry& entry) {
  BuiltinBackend backend{.name = entry.name, .present = entry.make != nullptr, .options = entry.options};
  if (!backend.present) {
    backend.cure = entry.build_advice();
  } else if (entry.list_devices != nullptr) {
    backend.devices = entry.list_devices();
    backend.present = !backend.devices.empty();
    if (!backend.present) backend.cure = entry.driver_advice;
  }
  return backend;
}

}  // namespace

std::vector<BuiltinBackend> list_builtin_backends() {
  adopt_worker_environment();
  std::vector<BuiltinBackend> backends;
  for (const Entry& entry : entries()) backends.push_back(look_for(entry));
  return backends;
}

void validate_builtin_spec(const BackendSpec& spec) { session_options(spec, {}); }

OpenBackends open_backends(const BackendSpec& spec) { return open_with(spec, {}); }

std::unique_ptr<Runtime> open_runtime(const BackendSpec& spec) {
  if (is_hosted_by(spec, SpecForm::Host::plugin)) return plugin::load(spec.argument, spec.options, reference::evaluate);
  OpenBackends opened = open_with(spec, {.guard = true});
  return make_engine_runtime(std::move(opened.backends), reference::evaluate, opened.options);
}

}  // namespace assay
