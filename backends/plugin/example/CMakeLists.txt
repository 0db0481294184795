# A project of its own, built against an installed Assay.
cmake_minimum_required(VERSION 3.25)
project(Example LANGUAGES C)

find_package(Assay 0.1 REQUIRED)

add_library(example MODULE example.c)
target_link_libraries(example PRIVATE Assay::plugin)

enable_testing()
assay_add_tests(example BACKEND plugin:$<TARGET_FILE:example> OPS LeakyRelu Add MatMul)
