#include "conformance/case/case_folder.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "conformance/case/drawn_data.h"
#include "conformance/case/model_search.h"
#include "engine/base/file.h"
#include "engine/model/onnx.h"
#include "engine/model/partial.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view tolerance_file = "data.json";

fs::path set_folder(const fs::path& folder, size_t set) { return folder / text("test_data_set_{}", set); }
fs::path earlier_folder(const fs::path& folder, size_t index) {
  return folder / text("{}{}", earlier_case_prefix, index);
}
fs::path tensor_file(const fs::path& set, std::string_view role, size_t index) {
  return set / text("{}_{}.pb", role, index);
}

// A file too many is an error like one too few, since it would go unchecked.
void require_no_further(const fs::path& set, std::string_view role, size_t count) {
  const fs::path file = tensor_file(set, role, count);
  if (fs::exists(file)) throw BadInput(text("{}: the model has no {} {}", file.string(), role, count));
}

Tensors load_tensors(const fs::path& set, std::string_view role, const std::vector<Model::Value>& values) {
  Tensors tensors;
  for (const Model::Value& value : values) {
    tensors.push_back(load_tensor(tensor_file(set, role, tensors.size()), value.type.dtype));
  }
  return tensors;
}

Strings load_encoded(const fs::path& set, std::string_view role, const std::vector<PartialModel::Port>& ports) {
  Strings values;
  for (const auto& [name, kind] : ports) {
    if (!kind) throw Unsupported(Why::dtype, text("'{}' is of a type that Assay cannot send", name));
    const fs::path file = tensor_file(set, role, values.size());
    values.push_back(read_file(file));
    try {
      decode_value(values.back(), *kind);
    } catch (const BadInput& error) {
      throw BadInput(text("{}: {}", file.string(), error.what()));
    }
  }
  return values;
}

DataSet load_set(const fs::path& set, const PartialModel& partial) {
  bool has_outputs = false;
  for (size_t i = 0; i < partial.outputs.size(); ++i) has_outputs |= fs::exists(tensor_file(set, "output", i));
  require_no_further(set, "output", partial.outputs.size());
  DataSet data;
  if (partial.has_dense_ports()) {
    data.inputs = load_tensors(set, "input", partial.model.inputs);
    if (has_outputs) data.stored_outputs = load_tensors(set, "output", partial.model.outputs);
  } else {
    data.encoded_inputs = load_encoded(set, "input", partial.inputs);
    if (has_outputs) data.encoded_outputs = load_encoded(set, "output", partial.outputs);
  }
  return data;
}

// Nothing if the file is absent or sets neither bound.
std::optional<Tolerance> load_tolerance(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  const std::string bytes = read_file(file);
  try {
    const auto json = nlohmann::json::parse(bytes);
    const Tolerance tolerance{json.value("rtol", Tolerance{}.relative), json.value("atol", Tolerance{}.absolute)};
    if (tolerance.relative < 0 || tolerance.absolute < 0) {
      throw BadInput(text("{}: rtol and atol cannot be negative", file.string()));
    }
    return json.contains("rtol") || json.contains("atol") ? std::optional(tolerance) : std::nullopt;
  } catch (const nlohmann::json::exception& error) {
    throw BadInput(
        text("{}: expected a JSON object in UTF-8, with numbers for rtol and atol: {}", file.string(), error.what()));
  }
}

void load_data(Case& loaded, const fs::path& folder, const PartialModel& partial) {
  for (const fs::path& set : find_data_sets(folder)) loaded.data.push_back(load_set(set, partial));
  if (loaded.data.empty()) return;
  loaded.is_encoded = !partial.has_dense_ports();
  loaded.tolerance = load_tolerance(folder / tolerance_file);
}

void guess_data(Case& loaded, const PartialModel& partial, uint64_t seed, const InputChoices& choices) {
  if (!partial.has_dense_ports()) {
    throw Unsupported(Why::dtype, "it has no data sets, and an input or output that is no dense tensor of numbers");
  }
  loaded.data = draw_data(partial.model, choices, seed);
  loaded.has_guessed_inputs = choices.files.size() < partial.inputs.size();
}

template <class Action>
auto naming(const fs::path& file, Action action) {
  try {
    return action();
  } catch (const BadInput& error) {
    throw BadInput(text("{}: {}", file.string(), error.what()));
  }
}

void save_values(const fs::path& set, std::string_view role, const Tensors& tensors, const Strings& encoded,
                 const std::vector<PartialModel::Port>& ports) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    write_file(tensor_file(set, role, i), serialize_tensor(tensors[i], ports.at(i).name));
  }
  for (size_t i = 0; i < encoded.size(); ++i) write_file(tensor_file(set, role, i), encoded[i]);
}

uint64_t mix_bytes(uint64_t hash, std::span<const std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
    hash = mix(hash, word);
  }
  return mix(hash, bytes.size());
}

}  // namespace

uint64_t content_hash(const Case& hashed) {
  uint64_t hash = mix_bytes(0, std::as_bytes(std::span(*hashed.model.bytes())));
  for (const DataSet& set : hashed.data) {
    for (const Tensors& tensors : {set.inputs, set.stored_outputs.value_or(Tensors())}) {
      for (const Tensor& tensor : tensors) hash = mix_bytes(mix(hash, printable(tensor.type())), tensor.bytes());
    }
    for (const Strings& values : {set.encoded_inputs, set.encoded_outputs.value_or(Strings())}) {
      for (const std::string& value : values) hash = mix_bytes(hash, std::as_bytes(std::span(value)));
    }
  }
  return hash;
}

Case load_case(const fs::path& model_path, uint64_t seed, const InputChoices& choices) {
  const fs::path folder = model_path.has_parent_path() ? model_path.parent_path() : ".";
  const bool is_test = is_test_model(model_path);
  Case loaded{.id = (is_test ? folder : model_path).string(), .suite = std::string(file_suite)};
  std::string bytes = read_model_bytes(model_path);
  loaded.model = naming(model_path, [&] { return CaseModel::of_file(std::move(bytes)); });
  const PartialModel partial = loaded.model.outline();
  try {
    if (is_test && choices.empty()) load_data(loaded, folder, partial);
    if (loaded.data.empty()) naming(model_path, [&] { guess_data(loaded, partial, seed, choices); });
    if (!loaded.data[0].inputs.empty()) loaded.dtype = loaded.data[0].inputs[0].dtype();
  } catch (const Unsupported& error) {
    loaded.unreadable = error.what();
  }
  while (is_test && fs::exists(earlier_folder(folder, loaded.earlier.size()))) {
    loaded.earlier.push_back(load_case(earlier_folder(folder, loaded.earlier.size()) / model_file, seed));
  }
  if (const Strings ops = loaded.ops(); ops.size() == 1) loaded.op = ops[0];
  return loaded;
}

BadInput invalid_file(const fs::path& model_path, const Case& loaded, const InvalidGraph& error) {
  std::string message = text("{}: {}", model_path.string(), error.what());
  if (!loaded.has_guessed_inputs) return BadInput(message);
  const Model& model = *loaded.model;
  Strings inputs;
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    const auto& [name, declared] = model.inputs[i];
    inputs.push_back(declared.fixed() ? name : text("{} {} as {}", name, declared, loaded.data[0].inputs[i].shape()));
  }
  return BadInput(text("{}\nThe inputs were {}. If the model needs others, give --dim, --range or --input.", message,
                       join(inputs)));
}

void save_case(const Case& saved, const fs::path& folder) {
  const PartialModel model = saved.model.outline();
  const fs::path partial = folder.string() + ".partial";
  remove_saved_case(partial);
  for (size_t i = 0; i < saved.data.size(); ++i) {
    const DataSet& data = saved.data[i];
    fs::create_directories(set_folder(partial, i));
    save_values(set_folder(partial, i), "input", data.inputs, data.encoded_inputs, model.inputs);
    save_values(set_folder(partial, i), "output", data.stored_outputs.value_or(Tensors()),
                data.encoded_outputs.value_or(Strings()), model.outputs);
  }
  if (saved.tolerance) {
    const nlohmann::json bounds{{"rtol", saved.tolerance->relative}, {"atol", saved.tolerance->absolute}};
    write_file(partial / tolerance_file, bounds.dump() + '\n');
  }
  write_file(partial / model_file, *saved.model.bytes());
  for (size_t i = 0; i < saved.earlier.size(); ++i) save_case(saved.earlier[i], earlier_folder(partial, i));

  remove_saved_case(folder);
  if (!fs::exists(folder)) {
    fs::rename(partial, folder);
    return;
  }
  // The user keeps files of their own in it.
  fs::copy(partial, folder, fs::copy_options::recursive);
  remove_saved_case(partial);
}

void remove_saved_case(const fs::path& folder) {
  if (!fs::is_directory(folder)) return;
  std::error_code not_empty;
  fs::remove(folder / model_file);
  fs::remove(folder / tolerance_file);
  for (size_t i = 0; fs::exists(earlier_folder(folder, i)); ++i) remove_saved_case(earlier_folder(folder, i));
  for (const fs::path& set : find_data_sets(folder)) {
    for (const std::string_view role : {"input", "output"}) {
      size_t index = 0;
      while (fs::remove(tensor_file(set, role, index))) ++index;
    }
    fs::remove(set, not_empty);
  }
  fs::remove(folder, not_empty);
}

}  // namespace assay
