// The type rules of field accesses and calls, with those for constructors and protected members (JVMS 4.10.1.8).
#include "base/jdk.h"
#include "runtime/classfile/parser.h"
#include "runtime/verifier/checker.h"

static MemberName member_at(Checker *checker, int index) {
    const Pool *pool = &checker->klass->pool;
    VerifyType holder = vt_of_class_entry(checker, pool->entries[index].first);
    return (MemberName){vt_name(holder), pool_member_name(pool, index), pool_member_descriptor(pool, index)};
}

static bool names_superclass(const Class *klass, const Symbol *name) {
    for (const Class *super = klass->super; super; super = super->super)
        if (super->name == name) return true;
    return false;
}

static bool names_self_or_direct_supertype(const Class *klass, const Symbol *name) {
    for (uint32_t i = 0; i < klass->interface_count; i++)
        if (klass->interfaces[i]->name == name) return true;
    return name == klass->name || (klass->super && name == klass->super->name);
}

// A protected member that is inherited from another package may be used only on instances of the current class.
static void check_protected(Checker *checker, const Instruction *instruction, const MemberName *member,
                            VerifyType receiver) {
    if (receiver == checker->this_type || !names_superclass(checker->klass, member->holder)) return;
    if (!checker_answer(checker, checker->hierarchy->is_protected(checker->klass, member))) return;
    VerifyType object = VT_CLASS("java/lang/Object");
    // Arrays make Object's clone public.
    if (vt_is_array(receiver) && vt_named(member->holder) == object && member->name == SYMBOL("clone")) return;
    // Object is assignable to any interface, which must not let an interface call its protected methods.
    if (receiver == object || !vt_is_assignable(checker, receiver, checker->this_type))
        checker_reject(checker, "Bad access to protected data in %s", opcode_name(instruction->opcode));
}

// A constructor may set its own class's fields before it calls another constructor.
static bool is_early_assignment(const Checker *checker, const MemberName *field) {
    return checker->depth > 0 && checker->stack[checker->depth - 1] == VT_UNINITIALIZED_THIS &&
           vt_named(field->holder) == checker->this_type &&
           class_declared_field(checker->klass, field->name, field->descriptor);
}

void rules_check_field_access(Checker *checker, const Instruction *instruction) {
    Opcode opcode = instruction->opcode;
    vt_check_pool_entry(checker, instruction->index, 1 << POOL_FIELD);
    MemberName field = member_at(checker, instruction->index);
    VerifyType type = vt_member_signature(checker, instruction->index)->result;
    bool is_put = opcode == OP_PUTSTATIC || opcode == OP_PUTFIELD;
    if (is_put) type_frame_pop(checker, type);
    if (opcode == OP_PUTFIELD && is_early_assignment(checker, &field)) {
        checker->depth--;
    } else if (opcode == OP_GETFIELD || opcode == OP_PUTFIELD) {
        if (vt_is_array(vt_named(field.holder))) checker_reject(checker, "Expecting reference to class");
        check_protected(checker, instruction, &field, type_frame_pop(checker, vt_named(field.holder)));
    }
    if (!is_put) type_frame_push(checker, type);
}

static void check_constructor_call(Checker *checker, const Instruction *instruction, const MemberName *constructor) {
    VerifyType receiver = type_frame_pop(checker, VT_ANY_REFERENCE), initialized = checker->this_type;
    if (receiver == VT_UNINITIALIZED_THIS) {
        const Class *klass = checker->klass;
        if (constructor->holder != klass->name && (!klass->super || constructor->holder != klass->super->name))
            checker_reject(checker, "Bad <init> method call");
    } else if (receiver >= VT_UNINITIALIZED && !vt_is_named(receiver)) {
        Instruction creation = bytecode_decode(checker->method, (int)(receiver - VT_UNINITIALIZED));
        initialized = vt_of_class_entry(checker, creation.index);
        if (initialized != vt_named(constructor->holder)) checker_reject(checker, "Call to wrong <init> method");
        check_protected(checker, instruction, constructor, initialized);
    } else {
        checker_reject(checker, "Bad operand type when invoking <init>");
    }
    // A constructor that throws leaves its object neither fresh nor usable, so handlers must accept both states.
    type_frame_replace(checker, receiver, initialized);
    checker_check_handlers(checker);
    if (receiver == VT_UNINITIALIZED_THIS) {
        checker->is_this_uninitialized = false;
        checker->locals_version++;
    }
}

static void check_special_call(Checker *checker, const MemberName *method, PoolTag tag) {
    if (!names_self_or_direct_supertype(checker->klass, method->holder)) {
        if (!vt_is_assignable(checker, checker->this_type, vt_named(method->holder)))
            checker_reject(checker,
                           "Bad invokespecial instruction: current class isn't assignable to reference class.");
        if (tag == POOL_INTERFACE_METHOD)
            checker_reject(checker, "Bad invokespecial instruction: interface method %s superinterface.",
                           jdk.asks_for_direct_superinterface ? "to invoke is not in a direct"
                                                              : "reference is in an indirect");
    }
    type_frame_pop(checker, checker->this_type);
}

static uint32_t callable_tags(const Class *klass, Opcode opcode) {
    if (opcode == OP_INVOKEDYNAMIC) return 1 << POOL_INVOKE_DYNAMIC;
    if (opcode == OP_INVOKEINTERFACE) return 1 << POOL_INTERFACE_METHOD;
    if (opcode == OP_INVOKEVIRTUAL || klass->major_version < VERSION_JAVA_8) return 1 << POOL_METHOD;
    return 1 << POOL_METHOD | 1 << POOL_INTERFACE_METHOD;
}

static void check_padding(Checker *checker, const Instruction *instruction, const Signature *signature) {
    const uint8_t *padding = checker->method->code + instruction->bci + 3;
    if (instruction->opcode == OP_INVOKEINTERFACE) {
        if (padding[0] != signature->slots + 1)
            checker_reject(checker, "Inconsistent args count operand in invokeinterface");
        if (padding[1]) checker_reject(checker, "Fourth operand byte of invokeinterface must be zero");
    } else if (instruction->opcode == OP_INVOKEDYNAMIC && read_u16(padding)) {
        checker_reject(checker, "Third and fourth operand bytes of invokedynamic must be zero");
    }
}

static void check_receiver(Checker *checker, const Instruction *instruction, PoolTag tag) {
    MemberName method = member_at(checker, instruction->index);
    if (method.name == SYMBOL("<init>")) {
        check_constructor_call(checker, instruction, &method);
    } else if (instruction->opcode == OP_INVOKESPECIAL) {
        check_special_call(checker, &method, tag);
    } else {
        VerifyType receiver = type_frame_pop(checker, vt_named(method.holder));
        if (instruction->opcode == OP_INVOKEVIRTUAL) check_protected(checker, instruction, &method, receiver);
    }
}

void rules_check_invoke(Checker *checker, const Instruction *instruction) {
    Opcode opcode = instruction->opcode;
    PoolTag tag = vt_check_pool_entry(checker, instruction->index, callable_tags(checker->klass, opcode));
    const Signature *signature = vt_member_signature(checker, instruction->index);
    check_padding(checker, instruction, signature);
    const Symbol *name = pool_member_name(&checker->klass->pool, instruction->index);
    if (name->text[0] == '<') {
        if (opcode != OP_INVOKESPECIAL || name != SYMBOL("<init>"))
            checker_reject(checker, "Illegal call to internal method");
        if (signature->result != VT_TOP) checker_reject(checker, "Return type must be void in <init> method");
    }
    for (int i = signature->count - 1; i >= 0; i--) type_frame_pop(checker, signature->parameters[i]);
    if (opcode != OP_INVOKESTATIC && opcode != OP_INVOKEDYNAMIC) check_receiver(checker, instruction, tag);
    if (signature->result != VT_TOP) type_frame_push(checker, signature->result);
}
