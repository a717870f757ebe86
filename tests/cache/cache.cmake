# The cache must never change what a program does. Each function test_NAME in the script `cases` is the test cache/NAME.
java_classes(cache tests/cache/java/*.java tests/cache/before/*.java)
java_classes(cache_after tests/cache/after/*.java)

add_library(cache_faults MODULE cache/faults.c)
set_target_properties(cache_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                              C_VISIBILITY_PRESET default)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cache/cases)
file(STRINGS cache/cases cases REGEX "^test_[a-z_]+\\(\\)")
list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
foreach(case IN LISTS cases)
    add_test(NAME cache/${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cache/cases ${case} ${CMAKE_BINARY_DIR} ${KILN_JDK})
    set_tests_properties(cache/${case} PROPERTIES LABELS cache TIMEOUT 300)
endforeach()
