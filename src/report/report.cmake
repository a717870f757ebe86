# Builds the report's page into libjvm.so.
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
set(page_head ${CMAKE_BINARY_DIR}/page_head.html)
set(page_tail ${CMAKE_BINARY_DIR}/page_tail.html)
add_custom_command(OUTPUT ${page_head} ${page_tail} DEPENDS ${page_sources} ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
    COMMAND ${CMAKE_COMMAND} -DTO=${CMAKE_BINARY_DIR} -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
    COMMENT "Bundling the report's page" VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/assets.S PROPERTIES
    OBJECT_DEPENDS "${page_head};${page_tail}" COMPILE_DEFINITIONS "PAGE_HEAD=\"${page_head}\";PAGE_TAIL=\"${page_tail}\"")
target_link_libraries(kiln_src PUBLIC z)
