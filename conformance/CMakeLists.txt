find_package(rapidcheck REQUIRED)

assay_library(assay_conformance)
target_link_libraries(assay_conformance PUBLIC assay_engine assay_reference assay_reports assay_worker PRIVATE rapidcheck)
assay_optimise(oracle/budget.cpp oracle/budget_call.cpp oracle/budget_sum.cpp oracle/rounding.cpp)
