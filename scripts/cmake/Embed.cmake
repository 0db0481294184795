# Run by assay_embed(). Writes OUTPUT, the C++ file that defines FUNCTION over FILES.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  if(LINE_MARKS)
    string(PREPEND text "#line 1 \"${name}\"\n")
  endif()
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include <map>

#include \"${HEADER}\"

std::string_view ${FUNCTION}(std::string_view file) {
  static const std::map<std::string_view, std::string_view> sources{
${entries}  };
  return sources.at(file);
}
")
