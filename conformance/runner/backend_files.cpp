#include "conformance/runner/backend_files.h"

#include <algorithm>
#include <fstream>
#include <ranges>
#include <set>
#include <sstream>

#include "backends/worker/launch.h"
#include "backends/worker/spec_forms.h"
#include "conformance/runner/file_hash.h"
#include "engine/base/text.h"

namespace assay {
namespace {

namespace fs = std::filesystem;
using Files = reports::Fingerprints::Files;

// Other files are left out, since a backend may well name a log or a cache that it writes to.
constexpr std::array<std::string_view, 14> code_extensions{".py",  ".so", ".sh",  ".xml",   ".cl",  ".clh", ".h",
                                                           ".inc", ".cu", ".ptx", ".cubin", ".spv", ".c",   ".cpp"};

bool is_shared_library(const std::string& name) {
  return name.ends_with(".so") || name.find(".so.") != std::string::npos;
}

bool is_code(const fs::path& file) {
  std::error_code ignored;
  const fs::file_status status = fs::status(file, ignored);
  if (!fs::is_regular_file(status)) return false;
  const bool is_program = (status.permissions() & fs::perms::owner_exec) != fs::perms::none && !file.has_extension();
  return is_program || is_shared_library(file.filename()) ||
         std::ranges::count(code_extensions, lower_case(file.extension().string())) > 0;
}

// What the system or pip has installed is told by the backend's version.
bool is_installed_folder(const fs::path& folder) {
  return folder.filename() == "site-packages" || folder.filename() == "dist-packages";
}
bool is_system_program(const fs::path& file) {
  return file.parent_path() == "/usr/bin" || file.parent_path() == "/bin";
}

// Each run of letters that could be a path, such as "kernels/common.h" or "pkg.sub".
std::set<std::string> paths_in(std::istream& stream) {
  std::set<std::string> paths;
  std::string path;
  for (std::istreambuf_iterator<char> at(stream), end;; ++at) {
    const auto letter = static_cast<unsigned char>(at == end ? ' ' : *at);
    if (std::isalnum(letter) != 0 || letter >= 0x80 || std::string_view("_./-+").find(letter) != std::string::npos) {
      path += static_cast<char>(letter);
    } else if (!path.empty()) {
      paths.insert(std::exchange(path, ""));
    }
    if (at == end) return paths;
  }
}

// Follows names, and not the rules of any language. So it also finds a module that is imported inside a function, a
// library that ctypes loads and the program that a script starts. A name in a comment merely adds a file too many.
class CodeSearch {
 public:
  // Names are looked up beside the file that has them, and in `root`.
  explicit CodeSearch(fs::path root) : root_(std::move(root)) {}

  void add_file(const fs::path& named) {
    std::error_code error;
    const fs::path file = fs::canonical(named, error);
    if (error || !fs::is_regular_file(file) || is_system_program(file)) return;
    if (!seen_.insert(file).second) return;
    const fs::path relative = file.lexically_relative(root_);
    std::string name = *relative.begin() == ".." ? file.filename() : relative;
    while (files_.contains(name)) name += '\'';
    files_[name] = hash_of_file(file);

    std::ifstream stream(file, std::ios::binary);
    const bool is_binary = stream.peek() == '\x7F';
    std::set<std::string> paths = paths_in(stream);
    if (is_binary) {
      // Of a program, only the libraries beside it.
      for (const std::string& path : paths) {
        const bool is_library = is_shared_library(path) && !file.parent_path().string().starts_with("/usr/lib");
        if (is_library && fs::path(path).is_relative()) add_file(file.parent_path() / path);
      }
    } else {
      add_named(paths, file.parent_path());
    }
  }

  void add_named(const std::set<std::string>& paths, const fs::path& beside) {
    std::set<std::string> words;
    for (const std::string& path : paths) {
      for (const auto& word : std::views::split(path, '.')) words.emplace(word.begin(), word.end());
    }
    std::vector<fs::path> folders{beside};
    if (beside != root_) folders.push_back(root_);
    std::erase_if(folders, is_installed_folder);
    // A package that is named is searched too, as for `from pkg.sub import kernel`.
    for (size_t i = 0; i < folders.size(); ++i) {
      const fs::path folder = folders[i];
      for (const std::string& path : paths) {
        if (is_code(folder / path)) add_file(folder / path);
      }
      std::error_code ignored;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        const std::string name = entry.path().filename();
        const std::string module = name.substr(0, name.find('.'));
        if (module.empty() || (!words.contains(module) && module != "__init__")) continue;
        if (entry.is_directory(ignored) && !entry.is_symlink(ignored) && name == module) folders.push_back(entry);
        if (name.ends_with(".py") || name.ends_with(".so")) add_file(entry);
      }
    }
  }

  Files files() && { return std::move(files_); }

 private:
  fs::path root_;
  std::set<fs::path> seen_;
  Files files_;
};

// The folder from which Python imports a module's package. For an installed package, that package itself.
fs::path import_root(const fs::path& file) {
  fs::path root = fs::weakly_canonical(fs::absolute(file)).parent_path();
  while (fs::exists(root / "__init__.py") && root.has_relative_path() && !is_installed_folder(root.parent_path())) {
    root = root.parent_path();
  }
  return root;
}

// As the shell or the loader would find it.
fs::path find_in(const char* variable, const std::string& name) {
  const std::string_view folders = std::getenv(variable) != nullptr ? std::getenv(variable) : "";
  for (const auto& folder : std::views::split(folders, ':')) {
    fs::path file = fs::path(std::string(folder.begin(), folder.end())) / name;
    if (is_code(file)) return file;
  }
  return name;
}

Files hash_command(const std::string& command) {
  CodeSearch search(fs::current_path());
  std::istringstream stream(command);
  search.add_named(paths_in(stream), fs::current_path());
  // These may hold blanks, or be found on PATH.
  for (const char separator : {' ', '\'', '"'}) {
    for (const auto& word : std::views::split(command, separator)) {
      const fs::path file = find_in("PATH", std::string(word.begin(), word.end()));
      if (is_code(file)) search.add_file(file);
    }
  }
  return std::move(search).files();
}

}  // namespace

Files hash_with_named_code(const fs::path& file) {
  CodeSearch search(import_root(file));
  search.add_file(file);
  return std::move(search).files();
}

Files hash_backend_files(const Target& target) {
  const BackendSpec& spec = target.spec;
  Files files;
  if (is_hosted_by(spec, SpecForm::Host::command)) files = hash_command(spec.argument);
  if (is_hosted_by(spec, SpecForm::Host::plugin)) {
    files = hash_with_named_code(is_code(spec.argument) ? fs::path(spec.argument)
                                                        : find_in("LD_LIBRARY_PATH", spec.argument));
  }
  if (const auto source = target.info.description.find(source_key); source != target.info.description.end()) {
    files.merge(hash_with_named_code(source->second));
  }
  for (const auto& option : spec.options) {
    if (is_code(option.second)) files.merge(hash_with_named_code(option.second));
  }
  return files;
}

std::string hash_own_build() {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  std::set<fs::path> files{program, program.parent_path() / "assay-worker"};
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(shared_folder() / "python", ignored)) {
    if (entry.path().extension() == ".py") files.insert(entry);
  }
  std::string hashes;
  for (const fs::path& file : files) hashes += hash_of_file(file);
  return hash_of_bytes(hashes);
}

}  // namespace assay
