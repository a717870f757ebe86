// The type checker, against a small made-up hierarchy.
#include "runtime/verifier/type_checker.h"
#include "tests/unit/runtime/assembler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

// Test extends p/Base, all of whose members are protected. Any other class fails to load.
static const char *const superclasses[][2] = {
    {"Test", "p/Base"},
    {"Sub", "Test"},
    {"Sibling", "p/Base"},
    {"p/Base", "java/lang/Object"},
    {"Interface", "java/lang/Object"},
    {"java/lang/Cloneable", "java/lang/Object"},
    {"java/lang/String", "java/lang/Object"},
    {"java/lang/Throwable", "java/lang/Object"},
    {"Failure", "java/lang/Throwable"},
};

static const Symbol *super_of(const Symbol *name) {
    for (size_t i = 0; i < COUNT_OF(superclasses); i++)
        if (strcmp(superclasses[i][0], name->text) == 0) return symbol_from(superclasses[i][1]);
    return NULL;
}

static Answer is_interface(Class *from, const Symbol *name) {
    if (!super_of(name)) return ANSWER_FAILED;
    return name == SYMBOL("Interface") || name == SYMBOL("java/lang/Cloneable") ? ANSWER_YES : ANSWER_NO;
}

static Answer is_subclass(Class *from, const Symbol *name, const Symbol *super) {
    if (name != SYMBOL("java/lang/Object") && !super_of(name)) return ANSWER_FAILED;
    while (name && name != super) name = super_of(name);
    return name ? ANSWER_YES : ANSWER_NO;
}

static Answer is_protected(Class *from, const MemberName *member) {
    return member->holder == SYMBOL("p/Base") || member->name == SYMBOL("clone") ? ANSWER_YES : ANSWER_NO;
}

typedef struct {
    const char *signature, *code;
    const char *message; // Part of it. NULL if the method is accepted.
} Case;

static void check_cases(const Case *cases, size_t count, Verdict failure) {
    static const Hierarchy hierarchy = {is_interface, is_subclass, is_protected};
    for (const Case *test = cases; test < cases + count; test++) {
        SCOPED_ARENA(arena);
        SCOPED_TEXT(message);
        Class object = {.name = SYMBOL("java/lang/Object")}, base = {.name = SYMBOL("p/Base"), .super = &object};
        Field field = {.name = SYMBOL("own"), .descriptor = SYMBOL("I")};
        Class *klass = assemble(&arena, test->signature, 4, 3, test->code)->holder;
        klass->super = &base;
        klass->fields = &field;
        klass->field_count = 1;
        Verdict verdict = type_check_class(klass, &hierarchy, &message);
        if (verdict != (test->message ? failure : VERDICT_ACCEPTED) ||
            (test->message && !strstr(text_string(&message), test->message)))
            fail_msg("%s %s: verdict %d, %s", test->signature, test->code, verdict, text_string(&message));
    }
}

static void operands(void **state) {
    static const Case cases[] = {
        {"static run()I", "iconst_1 iconst_2 iadd ireturn", NULL},
        {"static run()I", "iconst_1 iadd ireturn", "underflow"},
        {"static run()V", "lconst_0 lconst_0 iconst_0 return", "overflow"},
        {"static run()I", "iconst_1 fconst_1 iadd ireturn", "Test.run()I @2: iadd"},
        {"static run()V", "lconst_0 dconst_0 ladd return", "Type double is not assignable to long"},
        {"static run()V", "lconst_0 pop return", "Bad type on operand stack"},
        {"static run()V", "lconst_0 iconst_0 pop2 return", "Bad type on operand stack"},
        {"static run()V", "lconst_0 iconst_0 dup_x1 return", "Bad type on operand stack"},
        {"static run()V", "iconst_0 lconst_0 dup_x2 return", "Bad type on operand stack"},
        {"static run()I", "lconst_0 iconst_0 dup_x2 pop pop2 ireturn", NULL},
        {"static run()V", "iconst_0 goto a a: .frame - top pop return", "Bad type on operand stack"},
        {"static run()V", "ldc long return", "Illegal type at constant pool entry"},
        {"static run()V", "ldc2_w int return", "Illegal type at constant pool entry"},
        {"static run()V", "ldc A.f:I return", "Illegal type at constant pool entry"},
        {"static run()V", ".u8 18 .u8 99 return", "Illegal constant pool index"},
        {"static run()I", "return", "expects a return value"},
        {"static run()V", "iconst_0 ireturn", "does not expect"},
        {"static run()J", "iconst_0 ireturn", "Bad return type"},
        {"static run()V", "ldc string athrow", "Bad type on operand stack"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_VERIFY_ERROR);
}

static void locals(void **state) {
    static const Case cases[] = {
        {"static run()I", "iload_0 ireturn", "Bad local variable type"},
        {"static run()I", "iload_3 ireturn", "Illegal local variable number"},
        {"static run()V", "lconst_0 lstore_2 return", "Local variable table overflow"},
        {"static run(J)J", "iconst_0 istore_1 lload_0 lreturn", "Bad local variable type"},
        {"static run(IJ)J", "lconst_0 lstore_0 lload_1 lreturn", "Bad local variable type"},
        {"static run(J)J", "lconst_0 lstore_1 iconst_0 istore_0 lload_1 lreturn", NULL},
        {"static run(F)V", "iinc 0 1 return", "Bad local variable type"},
        {"static run(J)V", "aload_1 return", "Bad local variable type"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_VERIFY_ERROR);
}

static void arrays(void **state) {
    static const Case cases[] = {
        {"static run([Z)I", "aload_0 iconst_0 baload ireturn", NULL},
        {"static run([S)I", "aload_0 iconst_0 caload ireturn", "in caload"},
        {"static run([I)V", "aload_0 iconst_0 aaload return", "in aaload"},
        {"static run([[LSub;)[LTest;", "aload_0 iconst_0 aaload areturn", NULL},
        {"static run([[I)[Ljava/lang/Cloneable;", "aload_0 areturn", NULL},
        {"static run([I)[Ljava/lang/Object;", "aload_0 areturn", "Bad return type"},
        {"static run([B)[Z", "aload_0 areturn", "Bad return type"},
        {"static run([I)LInterface;", "aload_0 areturn", "Bad return type"},
        {"run()V", "aload_0 arraylength return", "in arraylength"},
        {"static run()V", "iconst_0 newarray 3 return", "Illegal primitive array type"},
        {"static run()[[J", "iconst_0 anewarray [J areturn", NULL},
        {"static run()V", "iconst_0 dup multianewarray [I 2 return", "Illegal dimension"},
        {"static run()V", "new [I return", "Illegal new"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_VERIFY_ERROR);
}

static void control_flow(void **state) {
    static const Case cases[] = {
        {"static run()V", "nop", "falls through"},
        {"static run()V", ".u8 240", "Bad instruction"},
        {"static run()V", "jsr a a: .frame - top return", "Bad instruction"},
        {"static run()V", "return return", "Expecting a stack map frame"},
        {"static run()V", "goto a a: return", "Expecting a stackmap frame at branch target 3"},
        {"static run()V", ".u8 167 .u8 255 .u8 255", "branch target -1"},
        {"static run()V", "sipush 0 return .map 01", "bad offset"},
        {"static run(I)V", "a: .frame I - fconst_0 fstore_0 goto a", "Inconsistent stackmap frames"},
        {"static run(I)V", "a: .frame - - iconst_0 goto a", "the stack has 1 slots"},
        {"static run(I)I", ".frame top - iload_0 ireturn", "Bad local variable type"},
        {"static run(IJ)I", "nop iload_0 ireturn .map fa0001", NULL},
        {"static run(IJ)I", "nop iload_0 ireturn .map f90001", "Bad local variable type"},
        {"static run()V", "iconst_0 lookupswitch .case a .u32 2 .u32 1 .case a .u32 1 .case a a: .frame - - return",
         "Bad lookupswitch"},
        {"static run()V", "iconst_0 tableswitch .case a .u32 0 .u32 0 .u32 1 a: .frame - - return", "branch target 2"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_VERIFY_ERROR);
}

static void handlers(void **state) {
    static const Case cases[] = {
        {"static run(I)V", ".catch a b h Failure a: fconst_0 fstore_0 b: return h: .frame I Failure athrow", NULL},
        {"static run(I)V", ".catch a h h Failure a: fconst_0 fstore_0 return h: .frame I Failure athrow",
         "exception handler 3"},
        {"static run(F)V", ".catch a h h Failure nop a: return h: .frame I Failure athrow", "exception handler 2"},
        {"static run()V", ".catch a h h any a: return h: .frame - Failure athrow", "exception handler 1"},
        {"static run()V", ".catch a h h Sub a: return h: .frame - Sub return", "not a subclass of Throwable"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_VERIFY_ERROR);
}

static void initialization(void **state) {
    static const Case cases[] = {
        {"static run()LSub;", "new Sub dup astore_0 invokespecial Sub.<init>:()V aload_0 areturn", NULL},
        {"static run()LSub;", "new Sub areturn", "Bad return type"},
        {"static run()V", "new Sub checkcast Sub return", "Bad type on operand stack"},
        {"static run()V", "new Sub invokespecial Test.<init>:()V return", "wrong <init>"},
        {"run()V", "aload_0 invokespecial Test.<init>:()V return", "Bad operand type"},
        {"static run()V", "return a: .frame - @a new Sub return", "Uninitialized object exists"},
        {"static run()V", "return a: .frame @a - new Sub aload_0 return", "Bad local variable type"},
        {"<init>()V", "aload_0 iconst_0 putfield Test.own:I aload_0 invokespecial p/Base.<init>:()V return", NULL},
        {"<init>()V", "aload_0 iconst_0 putfield Test.inherited:I return", "Bad type on operand stack"},
        {"<init>()V", "aload_0 getfield Test.own:I return", "Bad type on operand stack"},
        {"<init>()V", "aload_0 invokespecial java/lang/Object.<init>:()V return", "Bad <init> method call"},
        {"<init>()V", "aconst_null astore_0 return", "must call super"},
        {"<init>()V", "goto a a: .frame - - return", "this is uninitialized"},
        {"<init>()V",
         ".catch a b h Failure a: aload_0 invokespecial p/Base.<init>:()V b: return h: .frame this Failure athrow",
         "exception handler"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_VERIFY_ERROR);
}

static void members(void **state) {
    static const Case cases[] = {
        {"run(LSub;)I", "aload_1 getfield p/Base.f:I ireturn", NULL},
        {"run(LSibling;)I", "aload_1 getfield p/Base.f:I ireturn", "protected data in getfield"},
        {"run(Lp/Base;)V", "aload_1 invokevirtual p/Base.m:()V return", "protected data in invokevirtual"},
        {"run()V", "new p/Base invokespecial p/Base.<init>:()V return", "protected"},
        {"run([I)V", "aload_1 invokevirtual java/lang/Object.clone:()Ljava/lang/Object; return", NULL},
        {"run(LSibling;)V", "aload_1 invokespecial p/Base.m:()V return", "Bad type on operand stack"},
        {"run()V", "aload_0 invokespecial Sibling.m:()V return", "Bad invokespecial"},
        {"run()V", "aload_0 lconst_0 invokeinterface Interface.m:(J)V 3 return", NULL},
        {"run()V", "aload_0 lconst_0 invokeinterface Interface.m:(J)V 2 return", "args count"},
        {"run()V", "invokestatic Test.<clinit>:()V return", "internal method"},
        {"run()V", "aload_0 invokevirtual Test.own:I return", "Illegal type at constant pool entry"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_VERIFY_ERROR);
}

static void classes_are_loaded_only_when_names_do_not_settle_it(void **state) {
    static const Case cases[] = {
        {"static run(LAbsent;)LAbsent;", "aload_0 areturn", NULL},
        {"static run([LAbsent;)[Ljava/lang/Object;", "aload_0 areturn", NULL},
        {"static run()LAbsent;", "aconst_null areturn", NULL},
        {"static run(LAbsent;)LInterface;", "aload_0 areturn", NULL},
        {"static run(LAbsent;)LTest;", "aload_0 areturn", ""},
        {"static run(LTest;)LAbsent;", "aload_0 areturn", ""},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_UNANSWERED);
}

static void malformed_tables_are_format_errors(void **state) {
    static const Case cases[] = {
        {"static run()V", "return .map 80", "reserved frame type"},
        {"static run()V", "return .map ff00", "beyond the end"},
        {"static run()V", "return .map 0000", "wrong attribute size"},
        {"static run()V", "return .map fa0000", "bad chop"},
        {"static run()V", "return .map 4009", "bad verification type"},
        {"static run()V", "return .map 40070001", "bad class index"},
        {"static run()V", "a: .frame - @a return", "bad offset for Uninitialized"},
        {"static run()V", ".frame J,J - return", "bad type array size"},
        {"static run()V", ".catch a h h any .u8 16 a: nop h: return", "exception table range"},
        {"static run()V", ".catch a h h any a: return h:", "handler_pc"},
    };
    check_cases(cases, COUNT_OF(cases), VERDICT_FORMAT_ERROR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands),
        cmocka_unit_test(locals),
        cmocka_unit_test(arrays),
        cmocka_unit_test(control_flow),
        cmocka_unit_test(handlers),
        cmocka_unit_test(initialization),
        cmocka_unit_test(members),
        cmocka_unit_test(classes_are_loaded_only_when_names_do_not_settle_it),
        cmocka_unit_test(malformed_tables_are_format_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
