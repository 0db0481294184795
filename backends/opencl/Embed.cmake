# Writes OUTPUT, the C++ file that defines embedded_source() over FILES.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "      {\"${name}\", R\"embedded(#line 1 \"${name}\"\n${text})embedded\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include <map>

#include \"backends/opencl/device/program.h\"

std::string_view assay::opencl::embedded_source(std::string_view file) {
  static const std::map<std::string_view, std::string_view> sources{
${entries}  };
  return sources.at(file);
}
")
