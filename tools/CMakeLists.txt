# The Java API for experiments.
set(api_jar ${CMAKE_BINARY_DIR}/share/java/kiln-api.jar)
set(api_classes ${CMAKE_CURRENT_BINARY_DIR}/api)
add_custom_command(OUTPUT ${api_jar} DEPENDS api/kiln/Jit.java COMMENT "Building kiln-api.jar" VERBATIM
    COMMAND ${KILN_JDK}/bin/javac -Xlint:all -Werror -d ${api_classes} ${CMAKE_CURRENT_SOURCE_DIR}/api/kiln/Jit.java
    COMMAND ${KILN_JDK}/bin/jar --create --file ${api_jar} -C ${api_classes} kiln)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share/java)
add_custom_target(kiln-api ALL DEPENDS ${api_jar})

# kiln-bench finds its modules and workloads in share/kiln, here as in an installation.
configure_file(kiln-bench ${CMAKE_BINARY_DIR}/bin/kiln-bench COPYONLY)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share/kiln)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kiln_bench ${CMAKE_BINARY_DIR}/share/kiln/kiln_bench SYMBOLIC)
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/bench ${CMAKE_BINARY_DIR}/share/kiln/bench SYMBOLIC)
