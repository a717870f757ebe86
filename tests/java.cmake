# Compiles the Java programs that tests run, and defines the commands that modes.cmake declares those tests with.

set(KILN_TEST_VM $<TARGET_FILE:kiln> CACHE STRING "The launcher that runs the Java tests")

# The target NAME_classes compiles the sources that match the patterns into classes/NAME, with one run of javac.
# Options for javac may follow, after the word OPTIONS. With ON_DEMAND it is no part of the target `all`.
function(java_classes name)
    java_classes_of_jdk(${KILN_JDK} ${name} ${ARGN})
endfunction()

function(java_classes_of_jdk jdk name)
    cmake_parse_arguments(PARSE_ARGV 2 javac ON_DEMAND "" OPTIONS)
    list(TRANSFORM javac_UNPARSED_ARGUMENTS PREPEND ${CMAKE_SOURCE_DIR}/)
    file(GLOB sources CONFIGURE_DEPENDS ${javac_UNPARSED_ARGUMENTS})
    set(folder ${CMAKE_BINARY_DIR}/classes/${name})
    add_custom_command(OUTPUT ${folder}.stamp DEPENDS ${sources} COMMENT "Compiling the ${name} classes" VERBATIM
        COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
        COMMAND ${jdk}/bin/javac -g -nowarn -XDignore.symbol.file -proc:none -encoding UTF-8 ${javac_OPTIONS}
                -d ${folder} ${sources}
        COMMAND ${CMAKE_COMMAND} -E touch ${folder}.stamp)
    add_custom_target(${name}_classes ALL DEPENDS ${folder}.stamp)
    set_target_properties(${name}_classes PROPERTIES EXCLUDE_FROM_ALL ${javac_ON_DEMAND})
endfunction()

java_classes(program tests/programs/*.java)
java_classes(example examples/*.java)

# The arguments after the name are those of run-program. A test whose mode starts with stress_ needs `ctest -C stress`.
function(java_test name)
    if(name MATCHES "/stress_")
        set(condition CONFIGURATIONS stress)
    endif()
    add_test(NAME ${name} ${condition} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-program ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS java TIMEOUT 300 ENVIRONMENT KILN_TEST_JDK=${KILN_JDK})
endfunction()

# The example prints timings, so it has no fixed transcript.
java_test(examples/Collatz ${KILN_TEST_VM} -Xbatch -XX:+PrintCompilation
          -cp ${CMAKE_BINARY_DIR}/classes/example Collatz)
set_tests_properties(examples/Collatz PROPERTIES
                     PASS_REGULAR_EXPRESSION "longestChain.*starts at 410011.*exit status 0")

# A subject is something to run, such as programs/JitOsrLocals or kernels/NBody, with its transcript and arguments.
macro(java_subject subject expected)
    list(APPEND subjects ${subject})
    set(expected_${subject} ${expected})
    set(arguments_${subject} ${ARGN})
endmacro()

file(GLOB programs CONFIGURE_DEPENDS programs/*.java)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${programs} checksums.tsv)
foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} first_line LIMIT_COUNT 1)
    set(flags "")
    if(first_line MATCHES "^// flags: (.*)")
        separate_arguments(flags UNIX_COMMAND ${CMAKE_MATCH_1})
    endif()
    java_subject(programs/${name} ${CMAKE_CURRENT_SOURCE_DIR}/programs/${name}.expected
                 ${flags} -cp ${CMAKE_BINARY_DIR}/classes/program ${name})
endforeach()

# Compiles bench/KINDs into classes/KIND. Each workload that has a checksum is a subject, which runs at scale 1 with
# seed 1. Its name starts with its group, as in apps/H2Sql or load/LruCache, but a kernel's with `kernels`.
macro(workload_subjects kind rounds)
    set(table ${CMAKE_SOURCE_DIR}/bench/${kind}s/workloads.tsv)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
    file(STRINGS ${table} rows)
    set(all_jars ".")
    foreach(row IN LISTS rows)
        string(REGEX MATCH "^(.+)\t(.+)\t.+\t(.+)$" row "${row}")
        set(name ${CMAKE_MATCH_1})
        set(group ${CMAKE_MATCH_2})
        set(jars "")
        if(CMAKE_MATCH_3 MATCHES "^/.*")
            set(jars :${CMAKE_MATCH_0})
            string(APPEND all_jars ${jars})
        endif()
        if(${kind} STREQUAL "kernel")
            set(group kernels)
        endif()
        file(STRINGS checksums.tsv recorded REGEX "^${name}\t")
        if(recorded MATCHES "\t(.+)")
            set(expected ${CMAKE_CURRENT_BINARY_DIR}/${group}/${name}.expected)
            file(WRITE ${expected} "checksum ${CMAKE_MATCH_1}\nexit status 0\n")
            java_subject(${group}/${name} ${expected}
                         -cp ${CMAKE_BINARY_DIR}/classes/${kind}${jars} Harness ${name} 1 1 ${rounds})
        endif()
    endforeach()
    java_classes(${kind} bench/harness/*.java bench/${kind}s/*.java ${ARGN} OPTIONS -cp ${all_jars})
endmacro()

workload_subjects(kernel 1)
workload_subjects(service 2 ON_DEMAND)
workload_subjects(app 2 ON_DEMAND)

# java_counters(PATTERN NAME=LEAST[..MOST]...) sets bounds on the VM's counters, for the tests declared after it whose
# names match the regular expression.
macro(java_counters pattern)
    list(LENGTH counter_patterns index)
    list(APPEND counter_patterns "${pattern}")
    set(bounds_${index} ${ARGN})
    list(TRANSFORM bounds_${index} PREPEND "--counter;")
endmacro()

# java_mode(MODE PATTERN OPTION...) adds the test SUBJECT/MODE for each subject that matches the regular expression.
function(java_mode mode pattern)
    list(FILTER subjects INCLUDE REGEX "${pattern}")
    if(NOT subjects)
        message(FATAL_ERROR "No subject matches ${pattern}")
    endif()
    foreach(subject IN LISTS subjects)
        set(checks --expect ${expected_${subject}})
        set(index 0)
        foreach(counter_pattern IN LISTS counter_patterns)
            if("${subject}/${mode}" MATCHES "${counter_pattern}")
                list(APPEND checks ${bounds_${index}})
            endif()
            math(EXPR index "${index} + 1")
        endforeach()
        java_test(${subject}/${mode} ${checks} ${KILN_TEST_VM} ${ARGN} ${arguments_${subject}})
    endforeach()
endfunction()
