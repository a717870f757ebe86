# What a user sees at the command line. Each function test_NAME in the script `cases` is the test launch/NAME.
java_classes(launch tests/launch/java/*.java)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS launch/cases)
file(STRINGS launch/cases launch_cases REGEX "^test_[a-z_]+\\(\\)")
list(TRANSFORM launch_cases REPLACE "^test_([a-z_]+).*" "\\1")

function(launch_test name case jdk)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch/cases ${case} ${CMAKE_BINARY_DIR} ${jdk})
    set_tests_properties(${name} PROPERTIES LABELS launch TIMEOUT 300)
endfunction()

foreach(case IN LISTS launch_cases)
    launch_test(launch/${case} ${case} ${KILN_JDK})
endforeach()
set_property(TEST launch/image_tools APPEND PROPERTY LABELS slow)
