find_package(rapidcheck REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

assay_library(assay_conformance)
target_link_libraries(assay_conformance PUBLIC assay_engine assay_reference assay_reports assay_worker PRIVATE rapidcheck Threads::Threads)
assay_optimise(oracle/budget.cpp oracle/budget_call.cpp oracle/budget_functions.cpp oracle/budget_sum.cpp oracle/rounding.cpp)

add_executable(assay command/main.cpp)
target_link_libraries(assay PRIVATE assay_conformance CLI11::CLI11)
target_compile_options(assay PRIVATE -O0)

assay_python_tests()
