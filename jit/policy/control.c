// Compiles and deoptimizes methods at the program's request.
#include "jit/policy/control.h"

#include "jit/compilation.h"
#include "jit/policy/queue.h"
#include "jit/policy/reuse.h"
#include "runtime/frames/compiled_frame.h"
#include "runtime/threads/safepoint.h"

#define REASON "the program asked for it"
// Another thread can break an assumption of the new code, or put better code in its place.
#define ATTEMPTS 3

void control_begin_experiment(void) {
    reuse_abandon();
}

Tier control_tier_of(const Method *method) {
    const Code *code = method->compiled;
    return code ? code->tier : TIER_INTERPRETER;
}

const char *control_compile(Method *method, Tier tier) {
    if (method->kind != METHOD_BYTECODE) return "it has no bytecode";
    if (!queue_is_open(tier)) return "that tier is switched off, or its compiler has failed";
    if (!commands_allow_compiling(method)) return "a CompileCommand excludes it";
    for (int i = 0; i < ATTEMPTS && control_tier_of(method) != tier; i++) {
        Code *code = method->compiled;
        if (code && code->tier > tier) code_retire(code, REASON);
        queue_force(&(Sighting){method, tier, .is_forced = true, .bci = NOT_OSR});
    }
    return control_tier_of(method) == tier ? NULL : "the compile failed; -XX:+PrintCompilation says why";
}

static const Method *doomed_method; // Used only while the world is stopped.

static bool is_of_doomed_method(const Code *code) {
    return code->method == doomed_method;
}

static Code *any_code_of(const Method *method) {
    Code *code = method->compiled;
    return code ? code : code_first_osr(method);
}

void control_deoptimize(Method *method) {
    safepoint_begin();
    for (Code *code; (code = any_code_of(method));) {
        code->is_invalid = true;
        code_retire(code, REASON);
    }
    doomed_method = method;
    THREAD_EACH (thread) compiled_frames_doom(&thread->stack, is_of_doomed_method);
    safepoint_end();
}
