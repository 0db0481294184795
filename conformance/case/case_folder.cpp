#include "conformance/case/case_folder.h"

#include <algorithm>
#include <cstring>

#include "engine/base/file.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view model_file = "model.onnx";
constexpr std::string_view earlier_prefix = "earlier_case_";

fs::path set_folder(const fs::path& folder, size_t set) { return folder / text("test_data_set_{}", set); }
fs::path earlier_folder(const fs::path& folder, size_t index) { return folder / text("{}{}", earlier_prefix, index); }
fs::path tensor_file(const fs::path& set, std::string_view role, size_t index) {
  return set / text("{}_{}.pb", role, index);
}

bool is_case_model(const fs::path& path) { return equal_ignoring_case(path.filename().string(), model_file); }

// In the order of their numbers, which may have gaps.
std::vector<fs::path> find_sets(const fs::path& folder) {
  std::vector<fs::path> sets;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && entry.path().filename().string().starts_with("test_data_set_")) sets.push_back(entry);
  }
  std::sort(sets.begin(), sets.end(), [](const fs::path& a, const fs::path& b) {
    return std::pair(a.native().size(), a) < std::pair(b.native().size(), b);
  });
  return sets;
}

Tensors load_tensors(const fs::path& set, std::string_view role, const std::vector<Model::Value>& values) {
  Tensors tensors;
  for (const Model::Value& value : values) {
    tensors.push_back(load_tensor(tensor_file(set, role, tensors.size()), value.type.dtype));
  }
  return tensors;
}

std::vector<DataSet> load_data(const fs::path& folder, const Model& model) {
  std::vector<DataSet> data;
  for (const fs::path& set : find_sets(folder)) {
    DataSet& loaded = data.emplace_back(DataSet{load_tensors(set, "input", model.inputs)});
    if (fs::exists(tensor_file(set, "output", 0))) loaded.stored_outputs = load_tensors(set, "output", model.outputs);
  }
  return data;
}

std::vector<DataSet> draw_data(const fs::path& model_path, const Model& model, uint64_t seed,
                               const InputChoices& choices) {
  Random random(seed);
  std::vector<DataSet> data(2);
  try {
    for (DataSet& set : data) set.inputs = make_inputs(model, choices, random);
  } catch (const BadInput& error) {
    throw BadInput(text("{}: {}", model_path.string(), error.what()));
  }
  if (data[0].inputs == data[1].inputs) data.pop_back();
  return data;
}

void save_tensors(const fs::path& set, std::string_view role, const Tensors& tensors,
                  const std::vector<Model::Value>& values) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    write_file(tensor_file(set, role, i), serialize_tensor(tensors[i], values.at(i).name));
  }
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
  uint64_t hash = mix_bytes(0, std::as_bytes(std::span(hashed.onnx)));
  for (const DataSet& set : hashed.data) {
    for (const Tensors& tensors : {set.inputs, set.stored_outputs.value_or(Tensors())}) {
      for (const Tensor& tensor : tensors) hash = mix_bytes(mix(hash, printable(tensor.type())), tensor.bytes());
    }
  }
  return hash;
}

std::vector<fs::path> find_models(const fs::path& path) {
  if (!fs::exists(path)) throw BadInput(text("{}: no such file or folder", path.string()));
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> models;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    const fs::path folder = entry.path().parent_path();
    const bool is_earlier = folder != path && folder.filename().string().starts_with(earlier_prefix);
    if (is_case_model(entry.path()) && !is_earlier) models.push_back(entry.path());
  }
  if (models.empty()) throw BadInput(text("{}: no folder in it holds a {}", path.string(), model_file));
  std::sort(models.begin(), models.end());
  return models;
}

Case load_case(const fs::path& model_path, uint64_t seed, const InputChoices& choices) {
  const fs::path folder = model_path.has_parent_path() ? model_path.parent_path() : ".";
  Case loaded{.id = (is_case_model(model_path) ? folder : model_path).string(),
              .suite = std::string(file_suite),
              .onnx = read_model_bytes(model_path)};
  try {
    const Model model = load_model(model_path);
    if (is_case_model(model_path) && choices.empty()) loaded.data = load_data(folder, model);
    if (loaded.data.empty()) loaded.data = draw_data(model_path, model, seed, choices);
    if (!loaded.data[0].inputs.empty()) loaded.dtype = loaded.data[0].inputs[0].dtype();
  } catch (const Unsupported& error) {
    loaded.unreadable = Refusal{error.why(), error.what()};
  }
  while (is_case_model(model_path) && fs::exists(earlier_folder(folder, loaded.earlier.size()))) {
    loaded.earlier.push_back(load_case(earlier_folder(folder, loaded.earlier.size()) / model_file, seed));
  }
  loaded.ops = list_op_types(loaded.onnx);
  if (loaded.ops.size() == 1) loaded.op = loaded.ops[0];
  return loaded;
}

void save_case(const Case& saved, const fs::path& folder) {
  const Model model = parse_model(saved.onnx);
  const fs::path partial = folder.string() + ".partial";
  remove_saved_case(partial);
  for (size_t i = 0; i < saved.data.size(); ++i) {
    const DataSet& data = saved.data[i];
    fs::create_directories(set_folder(partial, i));
    save_tensors(set_folder(partial, i), "input", data.inputs, model.inputs);
    if (data.stored_outputs) save_tensors(set_folder(partial, i), "output", *data.stored_outputs, model.outputs);
  }
  write_file(partial / model_file, saved.onnx);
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
  for (size_t i = 0; fs::exists(earlier_folder(folder, i)); ++i) remove_saved_case(earlier_folder(folder, i));
  for (const fs::path& set : find_sets(folder)) {
    for (const std::string_view role : {"input", "output"}) {
      size_t index = 0;
      while (fs::remove(tensor_file(set, role, index))) ++index;
    }
    fs::remove(set, not_empty);
  }
  fs::remove(folder, not_empty);
}

}  // namespace assay
