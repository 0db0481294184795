# Needs no OpenCL, so that any build can read and list the files.
find_package(pugixml REQUIRED)

assay_library(assay_layer_config)
target_link_libraries(assay_layer_config PUBLIC assay_engine PRIVATE pugixml::pugixml)
