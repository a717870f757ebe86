// What a compile has learned from the running VM, in a form that another run can check.
//
// Code is right in any run in which its premises hold, so a compiler may read nothing that changes from run to run
// without noting it here. Profiles are exempt, since every guess is guarded, and so is whatever a class's fingerprint
// fixes.
//
// The premises are also the recipe for linking the code. Each may find an address, which later premises and the saved
// code refer to by the premise's index, or one of the code's objects.
#pragma once

#include "base/map.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/code/code.h"

// What `subject`, `place` and `value` are. Classes and methods are indices of premises, and objects are indices into
// the code's objects, or NO_OBJECT for null.
typedef enum : uint8_t {
    PREMISE_CLASS,         // Finds the class with the fingerprint `value`, which has reached the state `mode`.
    PREMISE_METHOD,        // (class, index): finds that method.
    PREMISE_LIBRARY,       // Finds the address `value` bytes into the VM's library.
    PREMISE_NATIVE,        // (method): finds the function that it is bound to.
    PREMISE_VALUE_PROFILE, // (method, bci): finds that.
    PREMISE_PREPARED,      // (address of a function): it returns true.
    PREMISE_CLASS_ENTRY,   // (class, pool index, class)
    PREMISE_MEMBER_ENTRY,  // (method, pool index): the entry resolves for the opcode `mode`.
    PREMISE_VISIBLE,       // (class, 0, class): the first one's loader knows the second by its name.
    PREMISE_CALL_TARGET,   // (method, bci, method): finds what the site is linked to, which with NO_OBJECT is an
                           // intrinsic.
    PREMISE_APPENDIX,      // (method, bci, object)
    PREMISE_CONSTANT,      // (class, pool index, object or number of type `mode`)
    PREMISE_MIRROR,        // (class, 0, object)
    PREMISE_BOX_CACHE,     // (class, 0, object)
    PREMISE_SHAPE,         // (object, length if it is an array, class)
    PREMISE_READ,          // (object, offset, object or number of type `mode`)
    PREMISE_MEMBER_METHOD, // (MemberName, 0, method)
    PREMISE_HANDLE_ENTRY,  // (MethodHandle, 0, method)
} PremiseKind;

#define NO_OBJECT UINT64_MAX

typedef struct {
    PremiseKind kind;
    uint8_t mode;
    uint16_t subject;
    uint32_t place;
    uint64_t value;
} Premise;

// Those of one compile.
typedef struct {
    bool is_wanted;     // Otherwise nothing is noted.
    bool is_incomplete; // The compile has used something that another run could not find.
    VEC(Premise) list;
    Map finders; // By address: the index of the premise that finds it, plus one.
    Map noted;   // The hashes of the other premises.
    Map origins; // By an object's index plus one: whether it is part of a string literal.
} Premises;

typedef struct Compilation Compilation;

// Noting (noting.c). None of these collects.

// Keeps the code from being saved.
void premises_give_up(Compilation *compilation);
// Whether the class is linked, is being initialized, or has been. Code for a class that is not must suit any state.
bool premises_class_is(Compilation *compilation, const Class *klass, ClassState state);
void premises_note_class_entry(Compilation *compilation, Class *from, uint32_t index, Class *klass);
void premises_note_member_entry(Compilation *compilation, Method *from, uint32_t index, Opcode opcode);
// A class that was looked up by name for a declaration in `from`. It may be NULL.
void premises_note_visible(Compilation *compilation, Class *from, Class *klass);
void premises_note_linked_call(Compilation *compilation, Method *caller, int bci, LinkedCall call);
void premises_note_constant(Compilation *compilation, Class *from, uint32_t index, BasicType type, Value value);
void premises_note_mirror(Compilation *compilation, Object *mirror);
void premises_note_box_cache(Compilation *compilation, Class *box, Object *cache);
void premises_note_read(Compilation *compilation, Object *object, size_t offset, BasicType type, Value value);
// For PREMISE_MEMBER_METHOD and PREMISE_HANDLE_ENTRY.
void premises_note_method_of(Compilation *compilation, PremiseKind kind, Object *object, Method *method);
void premises_note_native(Compilation *compilation, const Method *method, const void *function);
void premises_note_value_profile(Compilation *compilation, Method *method, int bci, const ValueProfile *profile);
// Calls a function that sets up tables or finds a library for the code, and says whether that worked.
bool premises_prepare(Compilation *compilation, bool (*prepare)(void));

// The text of the program's strings is never saved, so only that of literals may be folded into code that will be.
// The object is a string or an array of bytes.
bool premises_allow_reading_text(Compilation *compilation, Object *object);

// These give the index of the premise that finds an address, which they add if need be.
uint32_t premises_name_class(Compilation *compilation, const Class *klass);
uint32_t premises_name_method(Compilation *compilation, const Method *method);
// For any address that the finished graph holds, once premises_name_graph has seen it.
uint32_t premises_name_address(Compilation *compilation, uintptr_t address);
void premises_name_graph(Compilation *compilation);
bool premises_are_complete(const Compilation *compilation);
// Keeps `is_wanted`.
void premises_clear(Premises *premises);

// Checking (checking.c).

// What the premises have found. `objects` starts out zeroed.
typedef struct {
    uintptr_t *addresses; // One for each premise.
    Handle *objects;
    uint32_t object_count;
} Findings;

// Returns the index of a premise that does not hold yet, or `count`. It tries `suspect` first. It needs a HANDLE_SCOPE,
// in which the classes that it finds stay alive. It may collect, but loads nothing, runs no Java code and does not
// throw.
uint32_t premises_check(const Premise *premises, uint32_t count, uint32_t suspect, const Findings *findings);

// Says in a few words why the premise may not hold.
void premise_describe_failure(Text *text, const Premise *premises, uint32_t index);

// What an invokedynamic or a signature-polymorphic call is linked to. The target is NULL if it is not yet.
LinkedCall premises_peek_linked_call(Method *caller, int bci);

// Code for a class that is being initialized tests for that, and is of no use afterwards.
static inline bool class_state_is(const Class *klass, ClassState state) {
    return state >= CLASS_INITIALIZING ? klass->state == state : klass->state >= state;
}

static inline uint64_t premise_bits(BasicType type, Value value) {
    return type_slots(type) == 2 ? (uint64_t)value.j : (uint32_t)value.i;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker defines these at the two ends of the VM's library.
extern const char __ehdr_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier)
