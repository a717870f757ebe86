// The option parser: values, properties, assertion rules and the messages for bad options.
#include "src/options/options.h"

#include "base/vm_log.h"

#include <setjmp.h>

#include <cmocka.h>

static Flags defaults;
static Text error;

static bool parse(const char *command_line) {
    options_reset(&defaults);
    text_free(&error);
    CLEANUP(string_list_free) StringList words = {0};
    assert_true(options_split(command_line, &words));
    JavaVMOption given[16];
    for (uint32_t i = 0; i < words.count; i++) given[i].optionString = words.items[i];
    return options_parse(&(JavaVMInitArgs){JNI_VERSION_10, (jint)words.count, given}, &error);
}

static void sizes_and_aliases_set_flags(void **state) {
    assert_true(parse("-Xmx1G -Xms0x10m -Xmn2048k -Xss200000 -Xcomp -XX:NewRatio=3 -XX:-UseTLAB -Xlog:gc*=debug"));
    assert_int_equal(flags.MaxHeapSize, GIB);
    assert_int_equal(flags.InitialHeapSize, 16 * MIB);
    assert_int_equal(flags.NewSize, 2 * MIB);
    assert_int_equal(flags.MaxNewSize, 2 * MIB);
    assert_int_equal(flags.ThreadStackSize, 196);
    assert_int_equal(flags.NewRatio, 3);
    assert_false(flags.UseInterpreter || flags.UseTLAB);
    assert_true(vm_log_is_on(LOG_GC));
}

static void log_options_select_topics(void **state) {
    enum { GC = 1 << LOG_GC, LOAD = 1 << LOG_CLASS_LOAD, UNLOAD = 1 << LOG_CLASS_UNLOAD };
    static const struct {
        const char *options;
        unsigned on_stdout, on_stderr;
    } cases[] = {
        {"-Xlog", GC | LOAD | UNLOAD},
        {"-Xlog:all,gc=off", LOAD | UNLOAD},
        {"-Xlog:load+class", LOAD},
        {"-Xlog:class*=debug,class+load=warning", UNLOAD},
        {"-Xlog:GC=Trace:stderr -verbose:class", LOAD | UNLOAD, GC},
        {"-Xlog:gc*:stdout:time:filecount=0", GC},
        {"-Xlog::stderr", 0, GC | LOAD | UNLOAD},
        {"-Xlog:gc+heap*=off,gc", GC},
        {"-verbose:gc -Xlog:gc:stderr -Xlog:disable -Xlog:class+unload", UNLOAD},
        {"-XX:+PrintGCDetails", GC},
        {"-XX:+PrintGCDetails -Xloggc:stderr", 0, GC},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse(cases[i].options));
        assert_int_equal(vm_log_stdout.topics, cases[i].on_stdout);
        assert_int_equal(vm_log_stderr.topics, cases[i].on_stderr);
    }
}

static void repeated_options_accumulate(void **state) {
    assert_true(parse("-XX:CompileCommand=a -XX:CompileCommand=b --add-opens=x --add-opens=y -Xbootclasspath/a:p "
                      "-Xbootclasspath/a:q -Dk=1 '-Dk=2 3' -Dempty"));
    assert_string_equal(flags.CompileCommand, "a\nb");
    assert_string_equal(property_get("jdk.module.addopens.0"), "x");
    assert_string_equal(property_get("jdk.module.addopens.1"), "y");
    assert_string_equal(property_get("jdk.boot.class.path.append"), "p:q");
    assert_string_equal(property_get("k"), "2 3");
    assert_string_equal(property_get("empty"), "");
    assert_true(parse("-XX:SaveLLVMCompiles=a -XX:SaveLLVMCompiles=b"));
    assert_string_equal(flags.SaveLLVMCompiles, "b");
}

static void bad_options_get_javas_messages(void **state) {
    static const char *const cases[][2] = {
        {"-Xfoo", "Unrecognized option: -Xfoo"},
        {"-Xinterpret", "Unrecognized option: -Xinterpret"},
        {"-easy", "Unrecognized option: -easy"},
        {"-Xmx1x", "Invalid maximum heap size: -Xmx1x"},
        {"-Xmx99999999999t", "Invalid maximum heap size: -Xmx99999999999t"},
        {"-Xms", "Invalid initial heap size: -Xms"},
        {"-XX:+Foo", "Unrecognized VM option 'Foo'"},
        {"-XX:+PrintCompilaton", "Unrecognized VM option 'PrintCompilaton'\nDid you mean '(+/-)PrintCompilation'?"},
        {"-XX:maxheapsize=1g", "Unrecognized VM option 'maxheapsize=1g'\nDid you mean 'MaxHeapSize=<value>'?"},
        {"-XX:+UseG1CG", "Unrecognized VM option 'UseG1CG'\nDid you mean '(+/-)UseG1GC'?"},
        {"-Xbacth", "Unrecognized option: -Xbacth\nDid you mean '-Xbatch'?"},
        {"-XMx2g", "Unrecognized option: -XMx2g\nDid you mean '-Xmx'?"},
        {"--add-open=a/b=c", "Unrecognized option: --add-open=a/b=c\nDid you mean '--add-opens='?"},
        {"-XX:MaxRAMPercentage=half", "Improperly specified VM option 'MaxRAMPercentage=half'"},
        {"-XX:MaxRAMPercentage=101", "MaxRAMPercentage=101 is outside the allowed range [ 0 ... 100 ]\n"
                                     "Improperly specified VM option 'MaxRAMPercentage=101'"},
        {"-XX:MaxRAMFraction=0", "Improperly specified VM option 'MaxRAMFraction=0'"},
        {"-XX:UseTLAB", "Missing +/- setting for VM option 'UseTLAB'"},
        {"-XX:+NewRatio", "Unexpected +/- setting in VM option 'NewRatio'"},
        {"-XX:NewRatio", "Improperly specified VM option 'NewRatio'"},
        {"-XX:NewRatio=x", "Improperly specified VM option 'NewRatio=x'"},
        {"-XX:ContendedPaddingWidth=12", "ContendedPaddingWidth (12) must be a multiple of 8\n"
                                         "Improperly specified VM option 'ContendedPaddingWidth=12'"},
        {"-XX:Flags=/nowhere", "Could not open flags file '/nowhere'"},
        {"-Xlog:gc=loud", "Invalid -Xlog option '-Xlog:gc=loud'. Invalid level 'loud'."},
        {"-Xlog:gc:file=", "Invalid -Xlog option '-Xlog:gc:file='. Invalid output 'file='."},
        {"-Xlog:gc::when", "Invalid -Xlog option '-Xlog:gc::when'. Invalid decorator 'when'."},
        {"-Xlog:gc:a::filecount=x",
         "Invalid -Xlog option '-Xlog:gc:a::filecount=x'. Invalid output option 'filecount=x'."},
        {"-Xlog:gc:/nowhere/a", "Cannot write the log file '/nowhere/a': No such file or directory"},
        {"-Xloggc:/", "Cannot write the log file '/': Is a directory"},
        {"--patch-module=m", "Missing '=' in --patch-module specification"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(parse(cases[i][0]));
        assert_string_equal(text_string(&error), cases[i][1]);
    }
    assert_false(parse("-XX:MaxTenuringThreshold=17"));
    assert_false(parse("-Xss1k"));
    assert_false(parse("-XX:+IgnoreUnrecognizedVMOptions -javaagent:a.jar"));
}

static void unknown_options_can_be_ignored(void **state) {
    assert_true(parse("-XX:+Foo -Xfoo -XX:+IgnoreUnrecognizedVMOptions"));
    assert_false(parse("-XX:+IgnoreUnrecognizedVMOptions -XX:NewRatio=x"));
}

static void variables_surround_the_command_line(void **state) {
    setenv("JAVA_TOOL_OPTIONS", "-Da=tool -Db=tool", true);
    setenv("_JAVA_OPTIONS", "-Dc=last", true);
    assert_true(parse("-Db=given -Dc=given -Djava.class.path=."));
    unsetenv("JAVA_TOOL_OPTIONS");
    unsetenv("_JAVA_OPTIONS");
    assert_string_equal(property_get("a"), "tool");
    assert_string_equal(property_get("b"), "given");
    assert_string_equal(property_get("c"), "last");
    assert_int_equal(options.arguments.count, 5);
}

static void the_most_specific_assertion_rule_wins(void **state) {
    assert_true(parse("-ea:a.b.Loud -ea -da:a... -ea:a.c... -da:... -ea:a.Twice -da:a.Twice"));
    assert_true(assertions_are_enabled("a.b.Loud", false));
    assert_false(assertions_are_enabled("a.b.Other", false));
    assert_true(assertions_are_enabled("a.c.d.Deep", false));
    assert_false(assertions_are_enabled("a.Twice", false));
    assert_false(assertions_are_enabled("Unnamed", false));
    assert_true(assertions_are_enabled("ab.Other", false));
    assert_false(assertions_are_enabled("java.lang.String", true));
}

int main(void) {
    defaults = flags;
    unsetenv("JAVA_TOOL_OPTIONS");
    unsetenv("_JAVA_OPTIONS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_aliases_set_flags),         cmocka_unit_test(repeated_options_accumulate),
        cmocka_unit_test(bad_options_get_javas_messages),      cmocka_unit_test(unknown_options_can_be_ignored),
        cmocka_unit_test(variables_surround_the_command_line), cmocka_unit_test(the_most_specific_assertion_rule_wins),
        cmocka_unit_test(log_options_select_topics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
