# The report's page in a browser, and the commands of the tutorial.
java_classes(report tests/report/java/*.java)

add_test(NAME report/page COMMAND node ${CMAKE_CURRENT_LIST_DIR}/main.js ${CMAKE_BINARY_DIR} ${KILN_JDK})
add_test(NAME report/tutorial COMMAND ${CMAKE_CURRENT_LIST_DIR}/tutorial ${CMAKE_BINARY_DIR} ${KILN_JDK})
set_tests_properties(report/page report/tutorial PROPERTIES LABELS report TIMEOUT 600)
