#include "engine/model/file_kind.h"

#include <algorithm>
#include <array>

namespace assay {
namespace {

struct FileSignature {
  size_t offset;
  std::string_view bytes;
  std::string_view kind;
};

constexpr std::string_view compressed = "a compressed file; unpack it first";
constexpr std::string_view image = "an image; save its preprocessed pixels with numpy.save";
constexpr std::string_view web_page = "a web page, which a download may have saved in place of the file";

constexpr std::array<FileSignature, 19> file_signatures{{
    {0, "version https://git-lfs", "a Git LFS pointer; fetch the file itself with `git lfs pull`"},
    {0, "PK\x03\x04",
     "a zip archive, such as a NumPy .npz file or a PyTorch checkpoint; save each array with numpy.save, or export the "
     "model to ONNX"},
    {4, "ORTM", "a model in ONNX Runtime's own .ort format; give the .onnx file that it was converted from"},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX"},
    {0, "GGUF", "a GGUF model; export the model to ONNX"},
    {8, "{\"", "a safetensors file, which holds only weights; export the model to ONNX"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; export the model to ONNX"},
    {0, "\x93NUMPY", "a NumPy array; name it NAME.npy, and give it with --input"},
    {0, "\x80\x02", "a Python pickle, such as an old PyTorch checkpoint; export the model to ONNX"},
    {0, "\x80\x04", "a Python pickle; save each array with numpy.save, or export the model to ONNX"},
    {0, "\x1f\x8b", compressed},
    {0, "\x28\xb5\x2f\xfd", compressed},
    {1, "7zXZ", compressed},
    {0, "BZh", compressed},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "\x89PNG", image},
    {0, "\xff\xd8\xff", image},
    {0, "<!DOCTYPE html", web_page},
    {0, "<!doctype html", web_page},
}};

// Protobuf's binary encoding has control characters from its first bytes on.
bool starts_as_text(std::string_view bytes) {
  const auto is_text = [](unsigned char byte) { return byte >= ' ' || byte == '\n' || byte == '\r' || byte == '\t'; };
  return !bytes.empty() && std::ranges::all_of(bytes.substr(0, 256), is_text);
}

}  // namespace

std::optional<std::string_view> other_file_kind(std::string_view bytes) {
  for (const FileSignature& signature : file_signatures) {
    if (bytes.size() >= signature.offset && bytes.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.kind;
    }
  }
  if (!starts_as_text(bytes)) return std::nullopt;
  return "a text file; convert ONNX's .onnxtxt, .textproto or .json to binary with onnx.load and onnx.save, and save "
         "numbers with numpy.save";
}

}  // namespace assay
