// The class file parser, on a small class that each test spoils in one way.
#include "runtime/classfile/parser.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

// Zero leaves a part as it is in the good class.
typedef struct {
    uint16_t minor, major, class_access, field_access, method_access, max_locals, line_start, constant;
    const char *field_type, *method_name, *method_type;
    int method_count; // All but the first are native, and have numbered names unless `repeats_method`.
    bool repeats_method;
} Recipe;

enum { THIS_NAME = 1, THIS, SUPER_NAME, SUPER, FIELD_NAME, FIELD_TYPE, METHOD_NAME, METHOD_TYPE, CODE, LINES };
enum { CONSTANT_VALUE = LINES + 1, ANNOTATIONS, FORCE_INLINE, NEST_HOST, NUMBER, NUMBERED_NAMES };

#define OR(value, fallback) ((value) ? (value) : (fallback))
#define PUT(out, ...) put_words(out, (const uint16_t[]){__VA_ARGS__}, sizeof((uint16_t[]){__VA_ARGS__}) / 2)

static void put_words(Text *out, const uint16_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) text_append_bytes(out, (uint8_t[]){words[i] >> 8, (uint8_t)words[i]}, 2);
}

static void put_tag(Text *out, PoolTag tag) {
    text_append_bytes(out, &tag, 1);
}

static void put_utf8(Text *out, const char *text) {
    put_tag(out, POOL_UTF8);
    PUT(out, (uint16_t)strlen(text));
    text_append(out, text);
}

static void put_class(Text *out, const char *name, uint16_t name_index) {
    put_utf8(out, name);
    put_tag(out, POOL_CLASS);
    PUT(out, name_index);
}

static void put_pool(Text *out, const Recipe *recipe, int extra_methods) {
    PUT(out, (uint16_t)(NUMBERED_NAMES + extra_methods));
    put_class(out, "p/Sample", THIS_NAME);
    put_class(out, "java/lang/Object", SUPER_NAME);
    const char *texts[] = {"field",
                           OR(recipe->field_type, "I"),
                           OR(recipe->method_name, "run"),
                           OR(recipe->method_type, "(J[I)V"),
                           "Code",
                           "LineNumberTable",
                           "ConstantValue",
                           "RuntimeVisibleAnnotations",
                           "Ljdk/internal/vm/annotation/ForceInline;",
                           "NestHost"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) put_utf8(out, texts[i]);
    put_tag(out, POOL_INTEGER);
    PUT(out, 0, 42);
    for (int i = 0; i < extra_methods; i++) {
        SCOPED_TEXT(name);
        text_printf(&name, "m%d", i);
        put_utf8(out, name.bytes);
    }
}

static Text cook(Recipe recipe) {
    Text out = {0};
    int extra_methods = OR(recipe.method_count, 1) - 1;
    PUT(&out, 0xcafe, 0xbabe, recipe.minor, OR(recipe.major, VERSION_JAVA_17));
    put_pool(&out, &recipe, extra_methods);
    PUT(&out, OR(recipe.class_access, ACC_SUPER), THIS, SUPER, 0);
    PUT(&out, 1, OR(recipe.field_access, ACC_STATIC), FIELD_NAME, FIELD_TYPE, 1);
    PUT(&out, CONSTANT_VALUE, 0, 2, OR(recipe.constant, NUMBER));
    PUT(&out, (uint16_t)(extra_methods + 1), OR(recipe.method_access, ACC_PUBLIC), METHOD_NAME, METHOD_TYPE, 2);
    PUT(&out, ANNOTATIONS, 0, 6, 1, FORCE_INLINE, 0);
    PUT(&out, CODE, 0, 30, 0, OR(recipe.max_locals, 4), 0, 2, 0x00b1, 0, 1); // nop, return
    PUT(&out, LINES, 0, 10, 2, recipe.line_start, 7, 1, 9);
    for (int i = 0; i < extra_methods; i++) {
        bool repeats = recipe.repeats_method && i == extra_methods - 1;
        PUT(&out, ACC_STATIC | ACC_NATIVE, repeats ? METHOD_NAME : NUMBERED_NAMES + i, METHOD_TYPE, 0);
    }
    PUT(&out, 1, NEST_HOST, 0, 2, SUPER);
    return out;
}

static ParseRequest request_for(const Text *bytes) {
    return (ParseRequest){(const uint8_t *)bytes->bytes, bytes->length};
}

#define COOK(name, ...) CLEANUP(text_free) Text name = cook((Recipe){__VA_ARGS__})

static void expect_error(ParseRequest request, const char *error, const char *message_start) {
    SCOPED_ARENA(arena);
    ClassFile file;
    assert_false(classfile_parse(&request, &arena, &file));
    assert_string_equal(file.error, error);
    if (strncmp(file.message, message_start, strlen(message_start)) != 0) fail_msg("%s", file.message);
}

static void a_good_class_is_read(void **state) {
    COOK(bytes, .method_count = 2);
    for (int is_trusted = 0; is_trusted <= 1; is_trusted++) {
        SCOPED_ARENA(arena);
        ClassFile file;
        ParseRequest request = request_for(&bytes);
        request.is_trusted = request.is_privileged = is_trusted;
        assert_true(classfile_parse(&request, &arena, &file));
        assert_string_equal(file.klass.name->text, "p/Sample");
        assert_int_equal(class_declared_field(&file.klass, SYMBOL("field"), NULL)->type, T_INT);
        const Method *run = &file.klass.methods[0], *native = &file.klass.methods[1];
        assert_memory_equal(run->argument_types, ((BasicType[]){T_REF, T_LONG, T_REF, T_VOID}), 4);
        assert_int_equal(run->argument_slots, 4);
        assert_int_equal(run->hints, is_trusted ? HINT_FORCE_INLINE : 0);
        assert_int_equal(method_line_number(run, 0), 7);
        assert_int_equal(method_line_number(run, 1), 9);
        assert_int_equal(native->kind, METHOD_NATIVE);
        assert_int_equal(native->argument_types[0], T_LONG);
        assert_int_equal(native->max_locals, 3);
    }
}

static void a_lasting_class_interns_texts_on_demand(void **state) {
    COOK(bytes, .method_name = "interned");
    static const char unused[] = "Ljdk/internal/vm/annotation/ForceOutlin;";
    memcpy(memmem(bytes.bytes, bytes.length, "Inline", strlen("Inline")), "Outlin", strlen("Outlin"));
    SCOPED_ARENA(arena);
    ClassFile file;
    ParseRequest request = request_for(&bytes);
    request.is_trusted = request.is_lasting = true;
    assert_true(classfile_parse(&request, &arena, &file));
    assert_ptr_equal(file.klass.methods[0].name, symbol_find("interned", strlen("interned")));
    assert_null(symbol_find(unused, strlen(unused)));
    const Symbol *symbol = pool_symbol(&file.klass.pool, FORCE_INLINE);
    assert_ptr_equal(symbol, symbol_from(unused));
    assert_ptr_equal(symbol, pool_symbol(&file.klass.pool, FORCE_INLINE));
}

static void a_bad_byte_is_found_anywhere_in_a_text(void **state) {
    for (int at = 0; at < 20; at++) {
        for (int bad = 0; bad <= 0x80; bad += 0x80) {
            COOK(bytes, .method_name = "twentyCharactersLong");
            ((char *)memmem(bytes.bytes, bytes.length, "twenty", strlen("twenty")))[at] = (char)bad;
            expect_error(request_for(&bytes), "ClassFormatError", "Illegal UTF8 string");
        }
    }
}

static void each_fault_gets_its_error(void **state) {
    static const char format[] = "ClassFormatError", version[] = "UnsupportedClassVersionError";
    static const struct {
        Recipe recipe;
        const char *error, *message;
    } cases[] = {
        {{.major = VERSION_JAVA_17 + 1}, version, "<Unknown> has been compiled by a more recent version"},
        {{.major = VERSION_OLDEST - 1}, version, "<Unknown> (class file version 44.0)"},
        {{.minor = 0xffff}, version, "Preview features are not enabled"},
        {{.class_access = ACC_MODULE}, "NoClassDefFoundError", "<Unknown> is not a class"},
        {{.class_access = ACC_FINAL | ACC_ABSTRACT}, format, "Illegal class modifiers"},
        {{.field_access = ACC_FINAL | ACC_VOLATILE}, format, "Illegal field modifiers"},
        {{.field_type = "Q"}, format, "Field \"field\" in class p/Sample has illegal signature \"Q\""},
        {{.field_type = "J"}, format, "Inconsistent constant value type"},
        {{.constant = 999}, format, "Bad initial value index 999"},
        {{.method_access = ACC_PUBLIC | ACC_PRIVATE}, format, "Method run in class p/Sample has illegal modifiers"},
        {{.method_access = ACC_NATIVE}, format, "Code attribute in native or abstract methods"},
        {{.method_name = "<run>"}, format, "Illegal method name"},
        {{.method_name = "\xff"}, format, "Illegal UTF8 string"},
        {{.method_name = "<init>", .method_type = "()I"}, format, "Method \"<init>\""},
        {{.method_name = "<clinit>", .method_type = "()V"}, format, "Method <clinit> is not static"},
        {{.max_locals = 3}, format, "Arguments can't fit into locals"},
        {{.line_start = 2}, format, "Invalid pc in LineNumberTable"},
        {{.method_count = 2, .repeats_method = true}, format, "Duplicate method name \"run\""},
        {{.method_count = 100, .repeats_method = true}, format, "Duplicate method name \"run\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(text_free) Text bytes = cook(cases[i].recipe);
        expect_error(request_for(&bytes), cases[i].error, cases[i].message);
    }
}

static void the_name_must_be_the_one_asked_for(void **state) {
    COOK(bytes, 0);
    ParseRequest request = request_for(&bytes);
    request.name = SYMBOL("Other");
    expect_error(request, "NoClassDefFoundError", "Other (wrong name: p/Sample)");
}

static void the_length_must_be_exact(void **state) {
    COOK(bytes, 0);
    ParseRequest request = request_for(&bytes);
    for (request.length = 0; request.length < bytes.length; request.length++) {
        expect_error(request, "ClassFormatError", "Truncated class file");
    }
    request.length = bytes.length + 1;
    expect_error(request, "ClassFormatError", "Extra bytes");
}

static void an_attribute_from_a_later_version_is_absent(void **state) {
    for (int major = VERSION_JAVA_11 - 1; major <= VERSION_JAVA_11; major++) {
        COOK(bytes, .major = major);
        SCOPED_ARENA(arena);
        ClassFile file;
        ParseRequest request = request_for(&bytes);
        assert_true(classfile_parse(&request, &arena, &file));
        Attribute host = attribute_find(&file.klass, file.klass.attributes, SYMBOL("NestHost"));
        assert_int_equal(host.bytes != NULL, major == VERSION_JAVA_11);
    }
}

static void every_method_of_a_huge_class_is_found(void **state) {
    COOK(bytes, .method_count = 65000);
    SCOPED_ARENA(arena);
    ClassFile file;
    ParseRequest request = request_for(&bytes);
    assert_true(classfile_parse(&request, &arena, &file));
    for (const Method *method = file.klass.methods; method < file.klass.methods + 65000; method++) {
        assert_ptr_equal(class_declared_method(&file.klass, method->name, method->descriptor), method);
    }
    assert_null(class_declared_method(&file.klass, SYMBOL("run"), SYMBOL("()V")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_good_class_is_read),
        cmocka_unit_test(a_lasting_class_interns_texts_on_demand),
        cmocka_unit_test(a_bad_byte_is_found_anywhere_in_a_text),
        cmocka_unit_test(each_fault_gets_its_error),
        cmocka_unit_test(the_name_must_be_the_one_asked_for),
        cmocka_unit_test(the_length_must_be_exact),
        cmocka_unit_test(an_attribute_from_a_later_version_is_absent),
        cmocka_unit_test(every_method_of_a_huge_class_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
