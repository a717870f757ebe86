# Each NAME_fuzzer.c is a libFuzzer target. The code under test is compiled again here, with coverage.
file(GLOB_RECURSE covered CONFIGURE_DEPENDS ../../runtime/classfile/*.c ../../runtime/bytecode/*.c
     ../../runtime/verifier/*.c)
add_library(fuzzed STATIC ${covered})
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer-no-link)
target_link_libraries(fuzzed PUBLIC kiln_base)

add_custom_target(fuzzers DEPENDS program_classes)
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.c)
foreach(source IN LISTS fuzzers)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE fuzzed)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
    # New inputs go to the first folder, which starts empty each time so that the pass repeats.
    add_test(NAME fuzz/${name} COMMAND sh -c "rm -rf ${name}.corpus && mkdir ${name}.corpus && exec \"$@\"" sh
             $<TARGET_FILE:${name}> -seed=1 -runs=50000 -max_len=8192 -timeout=20 -verbosity=0
             ${name}.corpus ${CMAKE_BINARY_DIR}/classes/program)
    set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz TIMEOUT 300)
endforeach()
