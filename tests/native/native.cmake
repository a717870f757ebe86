# JNI, tested with a C library: under the launcher, and under a C program that embeds the VM.
java_classes(native tests/native/*.java)
add_library(native_interface MODULE native/library.c native/function_table.c native/compiled_calls.c)
add_executable(native_host native/host.c)
set_target_properties(native_interface native_host PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(native_checks --expect ${CMAKE_CURRENT_SOURCE_DIR}/native/NativeInterface.expected)
set(native_paths -Djava.class.path=${CMAKE_BINARY_DIR}/classes/native -Djava.library.path=${CMAKE_CURRENT_BINARY_DIR})
java_test(native/launcher ${native_checks} ${KILN_TEST_VM} ${native_paths} NativeInterface)
java_test(native/host ${native_checks} $<TARGET_FILE:native_host> $<TARGET_FILE:jvm> NativeInterface ${native_paths})

set(table_checks --expect ${CMAKE_CURRENT_SOURCE_DIR}/native/FunctionTable.expected ${KILN_TEST_VM} ${native_paths})
java_test(native/table/interpreted ${table_checks} -Xint FunctionTable)
java_test(native/table/compiled ${table_checks} -Xcomp -XX:CompileCommand=compileonly,FunctionTable::main
          -XX:CompileCommand=compileonly,FunctionTable::echo* FunctionTable)
java_test(native/table/scavenge ${table_checks} -Xint -XX:+ScavengeALot FunctionTable)

set(call_checks --expect ${CMAKE_CURRENT_SOURCE_DIR}/native/CompiledCalls.expected --counter jni.entries=17
                ${KILN_TEST_VM} ${native_paths} -Xbatch -XX:CompileCommand=quiet
                -XX:CompileCommand=compileonly,CompiledCalls*::*)
java_test(native/calls/tier1 ${call_checks} -XX:TieredStopAtLevel=1 CompiledCalls)
java_test(native/calls/llvm ${call_checks} -XX:-TieredCompilation -XX:CompileThreshold=500 CompiledCalls)
java_test(native/calls/scavenge ${call_checks} -XX:TieredStopAtLevel=1 -XX:+ScavengeALot -XX:ScavengeALotInterval=37
          CompiledCalls)
