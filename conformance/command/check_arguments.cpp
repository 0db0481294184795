#include "conformance/command/check_arguments.h"

#include <algorithm>
#include <sstream>

#include "conformance/runner/names.h"
#include "conformance/triage/shipped_known.h"

namespace assay {
namespace {

Suite parse_suite(const std::string& typed) {
  return static_cast<Suite>(find_name("suite", typed, {suite_names.begin(), suite_names.end()}));
}

DType parse_element_type(const std::string& typed) {
  if (const std::optional<DType> parsed = parse_dtype(typed)) return *parsed;
  Strings names;
  const std::vector<DType> known = dtypes::any.members();
  for (const DType dtype : known) names.emplace_back(printable(dtype));
  return known[find_name("element type", typed, names)];
}

Shard parse_shard(const std::string& typed) {
  std::istringstream words(typed);
  Shard shard;
  if (!(words >> shard.number) || words.get() != '/' || !(words >> shard.of) || !words.eof()) {
    throw BadInput(text("--shard {}: expected I/N, with I from 1 to N", typed));
  }
  return shard;
}

// --known takes a file, or the name of a runtime. A folder of that name, such as the runtime's sources, is no file.
void add_known(const std::string& typed, KnownSources& known) {
  const bool is_file = std::filesystem::exists(typed) && !std::filesystem::is_directory(typed);
  const bool is_runtime = std::ranges::count(runtimes_with_shipped_known(), lower_case(typed)) > 0;
  if (is_file && is_runtime) {
    throw BadInput(
        text("--known {0} is ambiguous: it names a runtime, and a file in this folder. Write ./{0} for the "
             "file, or rename the file to get the entries that Assay ships",
             typed));
  }
  if (is_runtime) {
    known.runtimes.push_back(typed);
  } else if (is_file || typed.find_first_of("./") != std::string::npos) {
    known.files.emplace_back(typed);
  } else {
    throw BadInput(text("--known {}: there is no such file, and Assay ships known failures only for {}", typed,
                        join(runtimes_with_shipped_known())));
  }
}

}  // namespace

CheckOptions options_of(const CheckArguments& arguments) {
  using Seconds = std::chrono::duration<double>;
  CheckOptions options = arguments.options;
  std::ranges::transform(arguments.suites, std::back_inserter(options.selection.suites), parse_suite);
  std::ranges::transform(arguments.dtypes, std::back_inserter(options.selection.dtypes), parse_element_type);
  options.shard = parse_shard(arguments.shard);
  if (arguments.seconds) options.time = Seconds(*arguments.seconds);
  if (arguments.timeout_seconds) {
    options.timeout = std::chrono::ceil<std::chrono::milliseconds>(Seconds(*arguments.timeout_seconds));
  }
  for (const std::string& typed : arguments.known) add_known(typed, options.known);
  for (const std::string& typed : arguments.fail_on) {
    const size_t index = find_name("severity", typed, {reports::severity_names.begin(), reports::severity_names.end()});
    options.fail_on.insert(static_cast<reports::Severity>(index));
  }
  options.known.builtin = !arguments.no_shipped_known;
  // One case is rerun to look into a report, which must then stay.
  if (!options.out) options.out = options.case_ids.empty() ? "assay-out" : "assay-out/replay";
  return options;
}

}  // namespace assay
