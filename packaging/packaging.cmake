# `cmake --install` and the Debian package. The programs find each other by relative paths, so any prefix works.
install(TARGETS kiln DESTINATION bin)
install(TARGETS jvm kiln-llvm DESTINATION lib/kiln)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ DESTINATION lib/kiln FILES_MATCHING PATTERN *.jar)
install(PROGRAMS tools/kiln-bench DESTINATION bin)
install(DIRECTORY tools/kiln_bench bench DESTINATION share/kiln PATTERN __pycache__ EXCLUDE)
install(FILES ${CMAKE_BINARY_DIR}/share/java/kiln-api.jar DESTINATION share/java)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/kiln)
install(DIRECTORY docs examples DESTINATION share/doc/kiln)
install(FILES packaging/kiln.1 packaging/kiln-bench.1 DESTINATION share/man/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kiln project" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Java virtual machine with a fast compiler and LLVM")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "kiln runs unmodified Java programs on the class library of an installed OpenJDK.
It is for compute-heavy code, benchmarking, and studying tiered compilation.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION java)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
# The libraries that are linked are found from the binaries. GMP is loaded at its first use, so it has to be named.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "openjdk-17-jre-headless | java17-runtime-headless | java21-runtime-headless | java25-runtime-headless, libgmp10")
# Only kiln-bench needs these.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.11), openjdk-17-jdk-headless | java17-sdk-headless")
include(CPack)
