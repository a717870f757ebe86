// Chooses between the two verifiers, and connects the type checker to class loading and exceptions.
#include "runtime/verifier/verifier.h"

#include "base/counters.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classfile/parser.h"
#include "runtime/hooks.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/handles.h"
#include "runtime/verifier/type_checker.h"

// No loader can find a hidden class by its name.
static Class *load(Class *from, const Symbol *name) {
    HANDLE_SCOPE;
    if (name == from->name) return from;
    Class *klass = loader_load(from->loader, name);
    return klass && class_check_package_access(from, from->loader, klass) ? klass : NULL;
}

static Answer answer(bool is_true) {
    return is_true ? ANSWER_YES : ANSWER_NO;
}

static Answer is_interface(Class *from, const Symbol *name) {
    const Class *klass = load(from, name);
    return klass ? answer(class_is_interface(klass)) : ANSWER_FAILED;
}

static Answer is_subclass(Class *from, const Symbol *name, const Symbol *super_name) {
    const Class *super = load(from, super_name);
    const Class *klass = super ? load(from, name) : NULL;
    return klass ? answer(class_is_subtype(klass, super)) : ANSWER_FAILED;
}

static Answer is_protected(Class *from, const MemberName *member) {
    const Class *holder = load(from, member->holder);
    if (!holder) return ANSWER_FAILED;
    if (!class_is_subtype(from, holder)) return ANSWER_NO;
    if (member->descriptor->text[0] == '(') {
        const Method *method = class_find_method(holder, member->name, member->descriptor);
        return answer(method && method->access & ACC_PROTECTED && !class_same_package(from, method->holder));
    }
    const Field *field = class_find_field(holder, member->name, member->descriptor);
    return answer(field && field->access & ACC_PROTECTED && !class_same_package(from, field->holder));
}

bool verify_class(Class *klass) {
    static const Hierarchy loaded_classes = {is_interface, is_subclass, is_protected};
    COUNT("verifier.classes");
    if (klass->major_version < VERSION_JAVA_6) return library_hooks.verify_by_inference(klass);
    SCOPED_TEXT(message);
    Verdict verdict = type_check_class(klass, &loaded_classes, &message);
    if (verdict == VERDICT_ACCEPTED) return true;
    if (verdict == VERDICT_UNANSWERED) return false;
    // Stack maps were optional in the version that introduced them.
    if (klass->major_version == VERSION_JAVA_6) return library_hooks.verify_by_inference(klass);
    throw_new(verdict == VERDICT_VERIFY_ERROR ? "VerifyError" : "ClassFormatError", "%s", text_string(&message));
    return false;
}
