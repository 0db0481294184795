find_package(nlohmann_json REQUIRED)

assay_library(assay_reports)
target_link_libraries(assay_reports PRIVATE nlohmann_json::nlohmann_json)

assay_tests(reports_tests assay_reports nlohmann_json::nlohmann_json)
