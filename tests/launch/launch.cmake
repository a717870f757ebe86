# What a user sees at the command line. Each function test_NAME in the script `cases` is the test launch/NAME.
java_classes(launch tests/launch/java/*.java)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS launch/cases)
file(STRINGS launch/cases cases REGEX "^test_[a-z_]+\\(\\)")
list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
foreach(case IN LISTS cases)
    add_test(NAME launch/${case}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch/cases ${case} ${CMAKE_BINARY_DIR} ${KILN_JDK})
    set_tests_properties(launch/${case} PROPERTIES LABELS launch TIMEOUT 300)
endforeach()
