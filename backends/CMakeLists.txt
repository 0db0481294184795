add_subdirectory(reference)

add_subdirectory(onednn)

add_subdirectory(opencl)

add_subdirectory(plugin)
add_subdirectory(python)
add_subdirectory(worker)
