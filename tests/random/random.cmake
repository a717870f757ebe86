# A few random programs in each mode. The seeds are fixed, so a failure repeats.
set(seed 1)
foreach(mode plain collect scavenge promote deoptimize loops calls unprofiled)
    add_test(NAME random/${mode} COMMAND ${CMAKE_CURRENT_LIST_DIR}/compare $<TARGET_FILE:kiln>
             ${CMAKE_CURRENT_BINARY_DIR}/random/${mode} ${seed} 6 ${mode})
    set_tests_properties(random/${mode} PROPERTIES LABELS random TIMEOUT 300 ENVIRONMENT KILN_TEST_JDK=${KILN_JDK})
    math(EXPR seed "${seed} + 6")
endforeach()
