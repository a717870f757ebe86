# What a user sees at the command line. Each function test_NAME in a script whose name ends with `cases` is the test
# launch/NAME. One whose name starts with slow_ runs only with `scripts/test --all`.
java_classes(launch tests/launch/java/*.java tools/api/kiln/*.java)

file(GLOB scripts CONFIGURE_DEPENDS launch/*cases)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script IN LISTS scripts)
    file(STRINGS ${script} cases REGEX "^test_[a-z0-9_]+\\(\\)")
    list(TRANSFORM cases REPLACE "^test_([a-z0-9_]+).*" "\\1")
    list(APPEND launch_cases ${cases})
    foreach(case IN LISTS cases)
        set(script_of_${case} ${script})
    endforeach()
endforeach()

function(launch_test name case jdk)
    add_test(NAME ${name} COMMAND ${script_of_${case}} ${case} ${CMAKE_BINARY_DIR} ${jdk})
    if(case MATCHES "^slow_")
        set_tests_properties(${name} PROPERTIES LABELS slow TIMEOUT 1200)
    else()
        set_tests_properties(${name} PROPERTIES LABELS launch TIMEOUT 300)
    endif()
endfunction()

foreach(case IN LISTS launch_cases)
    launch_test(launch/${case} ${case} ${KILN_JDK})
endforeach()
set_property(TEST launch/image_tools APPEND PROPERTY LABELS slow)

add_library(scarcity MODULE launch/scarcity.c)
set_target_properties(scarcity PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                          C_VISIBILITY_PRESET default)
