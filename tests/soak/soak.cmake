# Tests of long runs: leaks, the soak, and the modes that scripts/stress runs.
java_classes(soak tests/soak/*.java)
add_library(c_heap MODULE soak/c_heap.c)
set_target_properties(c_heap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(leak_test action count)
    add_test(NAME soak/${action} COMMAND kiln ${ARGN} -Djava.library.path=${CMAKE_CURRENT_BINARY_DIR}
                                         -cp ${CMAKE_BINARY_DIR}/classes/soak Leaks ${action} ${count})
    set_tests_properties(soak/${action} PROPERTIES LABELS java TIMEOUT 300 ENVIRONMENT JAVA_HOME=${KILN_JDK})
endfunction()

leak_test(modules 4000 -Xint)
leak_test(code 2000 ${tier1} -XX:+ForceProgramCache -XX:CompileCommand=compileonly,*::applyAsInt)

# It would take other tests' LLVM helpers for its own.
add_test(NAME soak/short COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/soak/run ${CMAKE_BINARY_DIR} 60)
set_tests_properties(soak/short PROPERTIES LABELS slow TIMEOUT 1200 RUN_SERIAL ON ENVIRONMENT JAVA_HOME=${KILN_JDK})

# An interval is how many chances to collect or deoptimize there are for each that is taken.
set(workloads "^(kernels|apps|services)/")
java_mode(stress_uncached "^programs/")
java_mode(stress_deoptimize "." -XX:+DeoptimizeALot)
# This one waits for Eden to fill, which forced collections prevent.
list(REMOVE_ITEM subjects programs/MemPoolBeans)
java_mode(stress_scavenge "^programs/" -XX:+ScavengeALot -XX:ScavengeALotInterval=31)
java_mode(stress_scavenge "${workloads}" -XX:+ScavengeALot -XX:ScavengeALotInterval=101)
java_mode(stress_scavenge "^load/" -XX:+ScavengeALot -XX:ScavengeALotInterval=1009)
java_mode(stress_verify "^programs/" -XX:+VerifyAfterGC -XX:+ScavengeALot -XX:ScavengeALotInterval=1009)
java_mode(stress_verify "${workloads}" -XX:+VerifyAfterGC -Xmn8m)
java_mode(stress_verify "^load/" -XX:+VerifyAfterGC)

get_directory_property(stress_tests TESTS)
list(FILTER stress_tests INCLUDE REGEX "/stress_[a-z]+$")
# Without the cache, every run compiles for itself.
set_tests_properties(${stress_tests} PROPERTIES LABELS stress TIMEOUT 900 ENVIRONMENT_MODIFICATION KILN_CACHE=set:off)
