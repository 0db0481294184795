#include "conformance/command/list.h"

#include "backends/opencl/custom/config/layer_file.h"
#include "backends/reference/conventions.h"
#include "backends/worker/builtin.h"
#include "conformance/command/layer_listing.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/names.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

std::vector<Row> backend_rows() {
  std::vector<Row> rows;
  for (const BuiltinBackend& backend : list_builtin_backends()) {
    std::string usage = backend.name;
    for (const std::string& option : backend.options) usage += text("[,{}=...]", option);
    rows.push_back({usage, backend.present ? "built in" : "absent: " + backend.cure});
  }
  rows.push_back({"A+B", "Built-in backends together; each layer goes to the first that takes it"});
  for (const SpecForm& form : list_spec_forms()) rows.push_back({form.usage(), form.summary});
  rows.push_back({"options of any", "name, opset, precision"});
  rows.push_back({"options of the built-in ones", join(SessionOptions::keys())});
  return rows;
}

std::vector<Row> device_rows() {
  std::vector<Row> rows;
  for (const BuiltinBackend& backend : list_builtin_backends()) {
    for (const std::string& device : backend.devices) rows.push_back({backend.name, device});
  }
  return rows;
}

std::vector<Row> operator_rows() {
  std::vector<Row> rows;
  for (const Operator& op : catalog()) {
    const Schema& schema = op.schema();
    rows.push_back({operator_key(op),
                    schema.domain.empty() ? text("opset {}+", schema.oldest_opset) : std::string(schema.domain),
                    printable(schema.inputs.empty() ? dtypes::all : schema.input(0).dtypes)});
  }
  return rows;
}

std::vector<Row> rule_rows() {
  std::map<std::string, std::string> statements;
  for (const Operator& op : catalog()) {
    for (const Rule& rule : op.schema().all_rules()) statements.emplace(op.schema().rule_name(rule.id), rule.statement);
  }
  std::vector<Row> rows;
  rows.reserve(statements.size());
  for (const auto& [name, statement] : statements) rows.push_back({name, statement});
  return rows;
}

std::vector<Row> convention_rows() {
  std::vector<Row> rows;
  for (const reference::ConventionText& convention : reference::conventions) {
    rows.push_back({std::string(convention.name), text("Assay: {}", convention.choice)});
    rows.push_back({"", text("Also accepted: {}", convention.alternative)});
  }
  return rows;
}

}  // namespace

ExitStatus list_command(const Strings& topics) {
  const Strings names{"backends", "devices", "operators", "rules", "conventions"};
  constexpr std::array makers{backend_rows, device_rows, operator_rows, rule_rows, convention_rows};
  std::vector<size_t> chosen;
  for (const std::string& topic : topics.empty() ? names : topics) {
    if (custom::is_layer_file(topic)) {
      list_layer_file(topic);
    } else {
      chosen.push_back(find_name("topic", topic, names));
    }
  }
  for (const size_t topic : chosen) {
    std::vector<Row> rows = makers[topic]();
    if (chosen.size() > 1) {
      say(text("{}{}:", topic == chosen.front() ? "" : "\n", names[topic]));
      for (Row& row : rows) row[0].insert(0, "  ");
    }
    say_table(rows);
  }
  return ExitStatus::clean;
}

}  // namespace assay
