# Runs tests on the newer JDKs too. Each is named as on JDK 17, with /jdk21 or /jdk25 at the end.
set(KILN_JDK_21 "" CACHE PATH "A JDK 21 to test on")
set(KILN_JDK_25 "" CACHE PATH "A JDK 25 to test on")

# These need what only JDK 17 has: Thread.stop, a security manager by default, or the incubating foreign API.
set(only_on_17 "ExecutionEdges|MemVanishingMemory|ProvidersUnderManager|ThrStopSuspend|ThrStress")
set(with_intrinsics "Jit(Intrinsics|LibraryLeaves|LibraryNumbers|NumberIntrinsics)|NewerLibrary")
# Installing and kiln-bench do not depend on the JDK, and Spark does not run on 25.
set(cases_left_out_on_21 "^(slow_package|slow_tier1|bench_)")
set(cases_left_out_on_25 "${cases_left_out_on_21}|spark")
set(quick_cases "jdk_image|renewed_image|options_of_newer_jdks|scarce_addresses|compressed_image|library_reflects.*")

# Sets `expected` to NAME.21.expected or NAME.25.expected, if the transcript has changed by this version.
function(transcript_for version expected)
    string(REGEX REPLACE "\\.expected$" "" stem ${expected})
    foreach(since 21 25)
        if(since LESS_EQUAL version AND EXISTS ${stem}.${since}.expected)
            set(expected ${stem}.${since}.expected)
        endif()
    endforeach()
    set(expected ${expected} PARENT_SCOPE)
endfunction()

function(newer_test name version expected)
    transcript_for(${version} ${expected})
    java_test(${name}/jdk${version} --expect ${expected} ${ARGN})
    set_property(TEST ${name}/jdk${version} APPEND PROPERTY ENVIRONMENT JAVA_HOME=${KILN_JDK_${version}})
endfunction()

function(label_slow test)
    set_property(TEST ${test} APPEND PROPERTY LABELS slow)
endfunction()

function(add_newer_tests version)
    java_classes_of_jdk(${KILN_JDK_${version}} newer${version} tests/jdks/*.java)
    java_subject(programs/NewerLibrary ${CMAKE_CURRENT_SOURCE_DIR}/jdks/NewerLibrary.expected
                 -cp ${CMAKE_BINARY_DIR}/classes/newer${version} NewerLibrary)
    list(FILTER subjects INCLUDE REGEX "^(programs|kernels)/")
    list(FILTER subjects EXCLUDE REGEX "^programs/(${only_on_17})$")
    foreach(subject IN LISTS subjects)
        set(run ${version} ${expected_${subject}} ${KILN_TEST_VM})
        newer_test(${subject}/default ${run} ${arguments_${subject}})
        if(subject MATCHES "^kernels/")
            label_slow(${subject}/default/jdk${version})
        elseif(subject MATCHES "${with_intrinsics}")
            newer_test(${subject}/tier1 ${run} ${tier1} ${arguments_${subject}})
            newer_test(${subject}/llvm ${run} ${llvm} ${arguments_${subject}})
            label_slow(${subject}/llvm/jdk${version})
        endif()
    endforeach()

    set(native ${CMAKE_CURRENT_SOURCE_DIR}/native)
    newer_test(native/host ${version} ${native}/NativeInterface.expected
               $<TARGET_FILE:native_host> $<TARGET_FILE:jvm> NativeInterface ${native_paths})
    newer_test(native/table ${version} ${native}/FunctionTable.expected ${KILN_TEST_VM} ${native_paths} FunctionTable)

    list(FILTER launch_cases EXCLUDE REGEX "${cases_left_out_on_${version}}")
    foreach(case IN LISTS launch_cases)
        launch_test(launch/${case}/jdk${version} ${case} ${KILN_JDK_${version}})
        if(NOT case MATCHES "^(${quick_cases})$")
            label_slow(launch/${case}/jdk${version})
        endif()
    endforeach()
endfunction()

foreach(version 21 25)
    if(KILN_JDK_${version})
        add_newer_tests(${version})
    endif()
endforeach()

# Only this library lets compilers fold a string's hash.
if(KILN_JDK_25)
    add_test(NAME cache/secrets/jdk25 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cache/cases secrets ${CMAKE_BINARY_DIR} ${KILN_JDK_25})
    set_tests_properties(cache/secrets/jdk25 PROPERTIES LABELS cache TIMEOUT 300)
endif()
