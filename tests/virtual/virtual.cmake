# Continuations and virtual threads, the foreign function API and the Vector API, on each JDK that has them.
add_library(foreign_functions MODULE foreign/library.c)
set_target_properties(foreign_functions PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(internals --enable-preview --add-exports java.base/jdk.internal.vm=ALL-UNNAMED)
set(vector_module --add-modules jdk.incubator.vector)

set(switching_default "")
set(switching_interpreted -Xint)
set(switching_tier1 ${tier1})
# LLVM gets the program, and the library's code for changing threads.
set(switching_llvm ${llvm} -XX:CompileThreshold=1000 -XX:CompileCommand=quiet)
foreach(compiled Continuations* VirtualThreads* Unmounted* Foreign* Vectors* java.lang.VirtualThread jdk.internal.vm.*)
    list(APPEND switching_llvm -XX:CompileCommand=compileonly,${compiled}::*)
endforeach()
set(switching_scavenge ${tier1} -XX:+ScavengeALot -XX:ScavengeALotInterval=97 -XX:+VerifyAfterGC)
set(switching_deoptimize ${tier1} -XX:+DeoptimizeALot -XX:DeoptimizeALotInterval=499)
set(switching_sampled -XX:EventLog=events.jsonl)

# Runs tests/FOLDER/NAME.java in a mode. The rest are the arguments of run-program that come before the VM.
function(switching_test version folder name mode)
    newer_test(${folder}/${name}/${mode} ${version} ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${name}.expected ${ARGN}
               ${KILN_TEST_VM} ${switching_${mode}} ${internals} ${options_${name}}
               -Djdk.virtualThreadScheduler.parallelism=2 -cp ${CMAKE_BINARY_DIR}/classes/virtual${version} ${name})
endfunction()

set(options_Foreign --enable-native-access=ALL-UNNAMED -Dlibrary=$<TARGET_FILE:foreign_functions>)
set(options_Vectors ${vector_module})
set(options_Multitude -Xmn8m)

function(add_switching_tests version)
    java_classes_of_jdk(${KILN_JDK_${version}} virtual${version} tests/virtual/*.java tests/foreign/*.java
                        tests/vector_api/*.java OPTIONS --source ${version} ${internals} ${vector_module})
    foreach(mode default interpreted tier1 llvm scavenge deoptimize sampled)
        set(invalidated "")
        if(mode MATCHES "tier1|llvm")
            set(invalidated --counter jit.invalidated_frames=1)
        endif()
        switching_test(${version} virtual Continuations ${mode} --counter continuations.collected=2 ${invalidated})
        switching_test(${version} virtual VirtualThreads ${mode})
        switching_test(${version} foreign Foreign ${mode})
        if(version EQUAL 25)
            switching_test(${version} virtual UnmountedMonitors ${mode} --counter continuations.monitor_yields=300)
        elseif(NOT mode MATCHES "default|tier1")
            foreach(subject virtual/Continuations virtual/VirtualThreads foreign/Foreign)
                label_slow(${subject}/${mode}/jdk${version})
            endforeach()
        endif()
    endforeach()
    foreach(mode tier1 scavenge)
        newer_test(native/calls/virtual_${mode} ${version} ${CMAKE_CURRENT_SOURCE_DIR}/native/CompiledCalls.expected
                   ${KILN_TEST_VM} ${switching_${mode}} ${native_paths} --enable-native-access=ALL-UNNAMED
                   CompiledCalls virtual)
    endforeach()
    foreach(mode default tier1 llvm)
        switching_test(${version} vector_api Vectors ${mode})
    endforeach()
    label_slow(vector_api/Vectors/llvm/jdk${version})
    # Visiting every parked thread in every young collection would come to ten million.
    switching_test(${version} virtual Multitude default --counter gc.young=90
                   --counter continuations.young_visits=50000..2000000 --counter continuations.stacks=100000..210000)
    if(version EQUAL 21)
        label_slow(virtual/Multitude/default/jdk21)
    endif()
endfunction()

foreach(version 21 25)
    if(KILN_JDK_${version})
        add_switching_tests(${version})
    endif()
endforeach()

java_classes(vector_api tests/vector_api/*.java OPTIONS ${vector_module})
foreach(mode default tier1)
    java_test(vector_api/Vectors/${mode} --expect ${CMAKE_CURRENT_SOURCE_DIR}/vector_api/Vectors.expected ${KILN_TEST_VM}
              ${switching_${mode}} ${vector_module} -cp ${CMAKE_BINARY_DIR}/classes/vector_api Vectors)
endforeach()
