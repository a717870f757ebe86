# Random programs, with the modes in rotation. The seeds are fixed, so a failure repeats.
add_test(NAME random/programs
         COMMAND ${CMAKE_CURRENT_LIST_DIR}/compare $<TARGET_FILE:kiln> ${CMAKE_CURRENT_BINARY_DIR}/random 1 180)
set_tests_properties(random/programs PROPERTIES LABELS random TIMEOUT 300 ENVIRONMENT KILN_TEST_JDK=${KILN_JDK})
