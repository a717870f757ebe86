cmake_minimum_required(VERSION 3.25)
set(CMAKE_C_COMPILER clang-22 CACHE STRING "")
set(CMAKE_ASM_COMPILER clang-22 CACHE STRING "")
project(kiln VERSION 0.1.0 LANGUAGES C ASM)

option(KILN_ASSERTS "Check assertions on hot paths too" OFF)
option(KILN_WERROR "Treat warnings as errors" OFF)
option(KILN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/kiln)

# Java's integers wrap, its floating point is never fused, and the VM reads objects through many types.
add_compile_options(-fwrapv -ffp-contract=off -fno-strict-aliasing -fno-math-errno -fno-omit-frame-pointer
                    -ffunction-sections -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=
                    -Wall -Wextra -Wshadow -Wimplicit-fallthrough -Wno-unused-parameter
                    -Wno-missing-field-initializers $<$<BOOL:${KILN_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE KILN_VERSION="${PROJECT_VERSION}" $<$<BOOL:${KILN_ASSERTS}>:KILN_ASSERTS>)
add_link_options(-fuse-ld=lld -Wl,--gc-sections)
if(KILN_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()

set(JAVA_HOME /usr/lib/jvm/java-17-openjdk-amd64 CACHE PATH "The JDK 17 to build with")
find_package(Java 17 EXACT REQUIRED COMPONENTS Development)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(GET javac PARENT_PATH jdk_bin)
cmake_path(GET jdk_bin PARENT_PATH KILN_JDK)
include_directories(${CMAKE_SOURCE_DIR})
include_directories(SYSTEM ${KILN_JDK}/include ${KILN_JDK}/include/linux)

# A layer is a static library of every source file in its folder, less those that match EXCLUDE.
function(kiln_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "EXCLUDE" "USES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.S)
    if(layer_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX "/${name}/${layer_EXCLUDE}/")
    endif()
    add_library(kiln_${name} STATIC ${sources})
    target_link_libraries(kiln_${name} PUBLIC ${layer_USES})
endfunction()

kiln_layer(base)
kiln_layer(gc USES kiln_base)
kiln_layer(runtime USES kiln_gc m)
# Most of the interpreter's operations are a few instructions long.
file(GLOB handler_sources runtime/interpreter/handlers/*.c)
set_source_files_properties(${handler_sources} PROPERTIES COMPILE_OPTIONS -momit-leaf-frame-pointer)
kiln_layer(jit EXCLUDE llvm/helper USES kiln_runtime Zydis)
# Each shared library adds to every start, so libffi and libgcc are linked in.
kiln_layer(src EXCLUDE launcher USES kiln_jit ffi_pic)
include(src/report/report.cmake)

add_library(jvm SHARED)
target_sources(jvm PRIVATE src/entry.h)
set_target_properties(jvm PROPERTIES LINKER_LANGUAGE C LINK_DEPENDS ${CMAKE_SOURCE_DIR}/src/exports.map)
target_link_libraries(jvm PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,kiln_src>)
target_link_options(jvm PRIVATE -Wl,--version-script=${CMAKE_SOURCE_DIR}/src/exports.map -Wl,-z,defs -Wl,-Bsymbolic
                                -static-libgcc)
# The cache tells builds apart by this hash.
target_link_options(jvm PRIVATE -Wl,--build-id=fast)

# The program that the boot snapshot is made from lies beside the library.
set(training_classes ${CMAKE_BINARY_DIR}/classes/training)
set(training_jar ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/training.jar)
add_custom_command(OUTPUT ${training_jar} DEPENDS src/cache/Training.java COMMENT "Compiling training.jar" VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${training_classes}
    COMMAND ${KILN_JDK}/bin/javac -Xlint:all -Werror -d ${training_classes} ${CMAKE_SOURCE_DIR}/src/cache/Training.java
    COMMAND ${KILN_JDK}/bin/jar --create --file ${training_jar} --main-class Training -C ${training_classes} .)
add_custom_target(training DEPENDS ${training_jar})
add_dependencies(jvm training)

file(GLOB launcher_sources CONFIGURE_DEPENDS src/launcher/*.c)
add_executable(kiln ${launcher_sources})
target_link_libraries(kiln PRIVATE kiln_base)

# An image's jshell runs its snippets through this.
set(engine_jar ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/jshell-engine.jar)
set(engine_folder ${CMAKE_SOURCE_DIR}/src/jshell)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_custom_command(OUTPUT ${engine_jar} DEPENDS ${engine_folder}/ProcessEngine.java VERBATIM
    COMMAND ${KILN_JDK}/bin/javac -Xlint:all -Werror -d jshell-engine ${engine_folder}/ProcessEngine.java
    COMMAND ${KILN_JDK}/bin/jar --create --file ${engine_jar} -C jshell-engine . -C ${engine_folder}/resources .)
add_custom_target(jshell-engine DEPENDS ${engine_jar})
add_dependencies(kiln jshell-engine)

file(GLOB_RECURSE helper_sources CONFIGURE_DEPENDS jit/llvm/helper/*.c)
add_executable(kiln-llvm ${helper_sources})
set_target_properties(kiln-llvm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_include_directories(kiln-llvm SYSTEM PRIVATE /usr/lib/llvm-22/include)
target_link_directories(kiln-llvm PRIVATE /usr/lib/llvm-22/lib)
# Loading the shared library would take ten milliseconds, as long as a small compile, and relocating it takes memory.
execute_process(COMMAND /usr/lib/llvm-22/bin/llvm-config --link-static --libs passes x86codegen irreader
                OUTPUT_VARIABLE llvm_libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_libraries)
target_link_libraries(kiln-llvm PRIVATE kiln_jit ${llvm_libraries} -l:libstdc++.so.6 -l:libz.so.1 -l:libzstd.so.1)
target_link_options(kiln-llvm PRIVATE -no-pie -Wl,--as-needed)

add_subdirectory(tools)
include(packaging/packaging.cmake)

enable_testing()
add_subdirectory(tests)
