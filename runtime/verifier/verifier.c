// Chooses between the two verifiers, and turns the type checker's verdict into an exception.
#include "runtime/verifier/verifier.h"

#include "base/counters.h"
#include "runtime/classfile/parser.h"
#include "runtime/hooks.h"
#include "runtime/objects/exceptions.h"
#include "runtime/verifier/questions.h"

bool verify_class(Class *klass) {
    COUNT("verifier.classes");
    if (klass->major_version < VERSION_JAVA_6) return library_hooks.verify_by_inference(klass);
    SCOPED_TEXT(message);
    Verdict verdict = questions_check_class(klass, &message);
    if (verdict == VERDICT_ACCEPTED) return true;
    if (verdict == VERDICT_UNANSWERED) return false;
    // Stack maps were optional in the version that introduced them.
    if (klass->major_version == VERSION_JAVA_6) return library_hooks.verify_by_inference(klass);
    throw_new(verdict == VERDICT_VERIFY_ERROR ? "VerifyError" : "ClassFormatError", "%s", text_string(&message));
    return false;
}
