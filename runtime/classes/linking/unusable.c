// What happens when a call selects a method that cannot run (JVMS 6.5, the run-time exceptions of the invoke family).
// That depends on the instruction, which dispatch tables do not know, so it is read from the caller's frame.
#include "runtime/classes/building/building.h"
#include "runtime/classes/linking/linking.h"
#include "runtime/frames/walker.h"
#include "runtime/interpreter/interpreter.h"

typedef struct {
    Opcode opcode;
    const Method *resolved;
    const Class *named; // The class through which the instruction names it.
} Call;

// Reflection, JNI and method handles have no instruction, and count as the one that suits the method.
static Call current_call(const Method *selected) {
    Call call = {OP_INVOKEINTERFACE, selected, selected->holder};
    Walker caller = walker_start(thread_current());
    if (!walker_next(&caller) || caller.bci < 0) return call;
    Instruction instruction = bytecode_decode(caller.method, caller.bci);
    if (!opcode_is_invoke(instruction.opcode) || instruction.opcode == OP_INVOKEDYNAMIC) return call;
    Class *from = caller.method->holder;
    const Method *resolved = resolve_method_quietly(from, instruction.index, instruction.opcode);
    if (!resolved) return call;
    if (resolved->name == selected->name) {
        return (Call){instruction.opcode, resolved, pool_resolved(from, from->pool.entries[instruction.index].first)};
    }
    if (resolved->name == SYMBOL("linkToVirtual")) call.opcode = OP_INVOKEVIRTUAL;
    return call;
}

static bool inherits_defaults(const Class *klass) {
    SUPERTYPE_EACH(entry, klass) {
        if (entry->klass->declares_defaults) return true;
    }
    return false;
}

static const char *describe_abstractness(const Method *method) {
    return method->access & ACC_ABSTRACT ? "abstract " : "";
}

static void throw_abstract(Call call, const Method *selected, const Class *receiver) {
    static const char error[] = "AbstractMethodError";
    const Method *resolved = call.resolved;
    if (call.opcode == OP_INVOKESPECIAL) {
        throw_new(error, "'%s'", method_reference_name(call.named, selected->name, selected->descriptor));
    } else if (call.opcode == OP_INVOKEVIRTUAL && class_is_interface(selected->holder) && inherits_defaults(receiver)) {
        throw_new(error, "Method %s.%s%s is abstract", receiver->name->text, selected->name->text,
                  selected->descriptor->text);
    } else {
        throw_new(error,
                  "Receiver class %s does not define or inherit an implementation of the resolved method '%s%s' of %s "
                  "%s.%s",
                  class_external_name(receiver), describe_abstractness(resolved),
                  method_reference_name(NULL, resolved->name, resolved->descriptor), describe_kind(resolved->holder),
                  class_external_name(resolved->holder),
                  selected == resolved
                      ? ""
                      : scratch_printf(" Selected method is 'abstract %s'.", method_external_name(selected)));
    }
}

static Method *replacement(const Method *method, const Class *receiver) {
    HANDLE_SCOPE;
    Call call = current_call(method);
    if (method->kind == METHOD_CONFLICT) {
        throw_new("IncompatibleClassChangeError", "%s", describe_conflict(receiver, method));
    } else if (method->kind == METHOD_ABSTRACT) {
        throw_abstract(call, method, receiver);
    } else if (call.opcode == OP_INVOKEINTERFACE) {
        throw_new("IllegalAccessError", "'%s'", method_reference_name(receiver, method->name, method->descriptor));
    } else {
        Method *hidden = class_declared_method(method->holder, method->name, method->descriptor);
        if (hidden->kind != METHOD_ABSTRACT) return hidden;
        throw_abstract(call, hidden, receiver);
    }
    return NULL;
}

void method_throw_unusable(const Method *method, const Class *receiver) {
    Method *instead = replacement(method, receiver);
    if (instead) interpreter_invoke(thread_current(), instead);
}
