find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

assay_library(assay_reports)
assay_embed(assay_reports HEADER reports/html.h FUNCTION assay::reports::embedded_page_file GLOB page/*)
target_link_libraries(assay_reports PRIVATE absl::strings fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml)

assay_tests(reports_tests assay_reports nlohmann_json::nlohmann_json)
