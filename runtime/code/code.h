// A compiled method in the code cache, with the maps that let the runtime read its frames.
#pragma once

#include "gc/heap.h"
#include "runtime/code/assumptions.h"
#include "runtime/interpreter/profile.h"

typedef enum : uint32_t {
    LOCATION_DEAD,
    LOCATION_REGISTER,      // By DWARF number: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, then xmm0 at 17.
    LOCATION_FRAME_POINTER, // In memory, at this offset from rbp.
    LOCATION_STACK_POINTER, // In memory, at this offset from rsp as it is at the call.
    LOCATION_SMALL,         // The value's bits, sign-extended. A null reference is a small zero.
    LOCATION_NUMBER,        // An index into Code.numbers.
    LOCATION_OBJECT,        // An index into Code.objects.
    LOCATION_VIRTUAL,       // An index into the site's virtual objects.
} LocationKind;

// Where a value is while a frame waits at a site. Only the low 32 bits of an int or float count.
typedef struct {
    LocationKind kind : 3;
    uint32_t type : 4; // A BasicType, widened.
    int32_t value : 25;
} Location;

// A pointer that the collector must update. It is the base itself or points into the base; a site lists each
// `derived` location once, and those that are not their own base first.
typedef struct {
    Location base, derived;
} CodeRoot;

#define NO_SCOPE UINT32_MAX

// One Java frame at a site. Its entries in Code.locations are the method's max_locals locals, `stack_depth` operand
// slots and `lock_count` locks, oldest first. The second slot of a long or double is dead. A lock is dead if it is
// on the lock stack, and is the object if the lock was elided. A caller waits at its invoke with the arguments popped.
typedef struct {
    Method *method;
    uint32_t caller; // An index into Code.scopes, or NO_SCOPE.
    uint32_t first_location;
    uint16_t bci, stack_depth, lock_count;
} CodeScope;

// An object that escape analysis did not allocate. The fields that are not listed are zero.
typedef struct {
    Class *klass;
    int32_t length; // Of an array.
    uint32_t first_field, field_count;
} VirtualObject;

// A virtual object whose field at this offset is not null stands for that existing object.
#define VIRTUAL_IDENTITY_OFFSET 0

typedef struct {
    uint32_t offset;
    BasicType type;
    Location value;
} VirtualField;

// How the interpreter continues the innermost frame of a site.
typedef enum : uint8_t {
    RESUME_AT,    // Executes the instruction at bci.
    RESUME_AFTER, // The invoke at bci has returned: pushes its result and goes on. The arguments are popped.
    RESUME_ENTRY, // Starts the method, taking its lock first if it is synchronized.
} Resume;

// What happens when an exception arrives at a site.
typedef enum : uint8_t {
    UNWIND_POP,        // No handler covers it and no lock is held in any scope: the frame is dropped.
    UNWIND_DEOPTIMIZE, // The interpreter throws it at the site's bci.
    UNWIND_RETURN,     // The call returns, and the code tests the thread's `exception`.
} Unwind;

// A call in compiled code at which the frame can be inspected.
typedef struct {
    uint32_t return_offset;
    uint32_t scope; // The innermost.
    uint32_t first_root, first_virtual;
    uint16_t root_count, virtual_count;
    Resume resume;
    Unwind unwind;
    bool keeps_nothing; // A collection has found that it names no constant object and no unloadable class.
} CodeSite;

// A guess that can fail, and the instruction that is blamed for it.
typedef struct {
    Method *method;
    uint16_t bci;
    TrapReason reason;
} Trap;

// An instruction that faults if a reference is null, and where the code goes on then. Both are offsets.
typedef struct {
    uint32_t access, exit;
} NullCheck;

#define NOT_OSR (-1)

// Each array of a Code: X(type, name).
//   sites    are sorted by offset.
//   objects  are the constants that the instructions load; the collector updates them. They are weak, and the code
//            is invalid once one has died. They include the mirror of every unloadable class that the code or its
//            maps mention.
#define CODE_TABLES(X)              \
    X(CodeSite, sites)              \
    X(CodeScope, scopes)            \
    X(Location, locations)          \
    X(CodeRoot, roots)              \
    X(VirtualObject, virtuals)      \
    X(VirtualField, virtual_fields) \
    X(int64_t, numbers)             \
    X(NullCheck, null_checks)       \
    X(Trap, traps)                  \
    X(Assumption, assumptions)      \
    X(Object *, objects)

typedef struct {
#define X(Type, name) uint32_t name;
    CODE_TABLES(X)
#undef X
} CodeCounts;

typedef enum : uint8_t { TIER_INTERPRETER, TIER_FAST, TIER_LLVM } Tier;

typedef enum : uint8_t {
    CODE_UNPUBLISHED,
    CODE_IN_USE,
    CODE_RETIRED, // Never entered again, though its frames may run on.
} CodeState;

struct Code {
    Method *method;
    uint32_t id;
    int32_t osr_bci;
    Tier tier;
    _Atomic CodeState state;
    bool is_active;    // Some stack had a frame of it when the world was last stopped to look.
    bool is_suspended; // Such a stack was a continuation's, which young collections may pass over.
    bool has_young_objects;
    bool is_counting;     // It gathers a survey.
    bool is_invalid;      // An assumption broke or an object died, so its frames may not run on.
    const uint8_t *start; // Of the instructions and their read-only data, in the executable view. Aligned to 64.
    uint32_t size;
    uint32_t entry_offset;
    uint32_t tables_size; // With this header.
    uint32_t trap_count;  // How often its guesses have failed.
    Code *next_osr;       // In use for another loop of the same method.
    // Only while events are on: how often its frames have been deoptimized, and the bytecode behind each instruction.
    uint32_t deoptimizations;
    struct CodeOrigins *origins;
    CodeCounts counts;
#define X(Type, name) Type *name;
    CODE_TABLES(X)
#undef X
};

// Returns zeroed, unpublished code with its tables in place, or NULL if the cache is full. It may stop the world to
// make room. The cache, its tables included, lies below 2 GiB.
Code *code_allocate(uint32_t size, const CodeCounts *counts);
// Copies instructions that need no linking, belong to no method and stay for good. NULL if the cache is full.
const void *code_add_stub(const void *instructions, size_t size);
// Where to write the instructions: no page is both writable and executable.
uint8_t *code_writable_start(const Code *code);
// Puts the code to use. If an assumption is false, or a higher tier's code has its place, it frees it instead and
// returns false. Nothing may collect between filling in `objects` and this.
bool code_publish(Code *code);
void code_discard(Code *code);

// Stops new calls from entering the code. It is freed when no frame is left.
void code_retire(Code *code, const char *reason);

// The code in use for entering the method at a loop header, or NULL.
Code *code_find_osr(const Method *method, int bci);
// The start of the list of such code for all of its loops.
Code *code_first_osr(const Method *method);
// The code whose instructions hold this address, or NULL. It takes no lock.
Code *code_find(const void *pc);
const CodeSite *code_find_site(const Code *code, const void *return_address);
// Where to go on if the instruction that has faulted is a null check, or NULL. It is safe in a signal handler.
const void *code_null_check_exit(const void *pc);

MemoryUsage code_cache_usage(void);
