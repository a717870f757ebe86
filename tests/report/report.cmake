# The report's page in a browser, and the commands of the tutorial.
java_classes(report tests/report/java/*.java)

set(page_tests node ${CMAKE_CURRENT_LIST_DIR}/main.js ${CMAKE_BINARY_DIR} ${KILN_JDK})
add_test(NAME report/page COMMAND ${page_tests} "^(?!.*at the machine's pace)")
add_test(NAME report/unsteered COMMAND ${page_tests} "at the machine's pace")
set_tests_properties(report/unsteered PROPERTIES LABELS slow TIMEOUT 600)
add_test(NAME report/tutorial COMMAND ${CMAKE_CURRENT_LIST_DIR}/tutorial ${CMAKE_BINARY_DIR} ${KILN_JDK})
set_tests_properties(report/page report/tutorial PROPERTIES LABELS report TIMEOUT 600)
