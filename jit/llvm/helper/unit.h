// One LLVM module with the one function that is being compiled, and the stages that it goes through.
//
// While LLVM optimizes, objects never move. A reference is a non-integral pointer: 64 bits wide in a register, and
// 32 bits ("narrow") in the heap, with an addrspacecast between the two. Nothing shows LLVM an object's address, so
// polls and allocations need not clobber memory, and any load may be hoisted over them. Three stages then make moving
// possible. unit_widen_references leaves narrow values only beside their loads and stores. LLVM's
// rewrite-statepoints-for-gc makes each safepoint redefine the wide ones. Last, unit_expand turns the opaque
// operations, which do use addresses, into instructions.
#pragma once

#include "jit/llvm/protocol.h"

#include <llvm-c/Core.h>

enum { SPACE_WIDE = 1, SPACE_THREAD = 256, SPACE_NARROW = 271 };

// The operations that stay calls until the end.
typedef enum {
    OPAQUE_ENCODE,          // (wide), giving it narrow.
    OPAQUE_DECODE,          // (narrow), giving it wide.
    OPAQUE_MUST_POLL,       // (), giving whether the stack pointer is below the thread's limit.
    OPAQUE_NEW_INSTANCE,    // (address, class): writes the header, and gives the reference.
    OPAQUE_NEW_ARRAY,       // (address, class, length), likewise.
    OPAQUE_CARD_MARK,       // (pointer into an object)
    OPAQUE_COPY_REFERENCES, // (target, source, bytes)
    OPAQUE_KEEP_ALIVE,      // (wide)
    OPAQUE_BLACKHOLE,       // (value)
    OPAQUE_STORE_IF,        // (condition, pointer into an object, value)
    OPAQUE_COUNT
} Opaque;

// What a call may do to memory. All but the last also promise to return.
typedef enum {
    TOUCHES_NOTHING,
    TOUCHES_READS,
    TOUCHES_COLLECTS, // Reads everything, and changes nothing that Java code sees.
    TOUCHES_ANYTHING,
} Touches;

typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    LLVMTypeRef i1, i8, i32, i64, pointer, wide, narrow;
    LLVMValueRef opaque[OPAQUE_COUNT];
    Text *failure;
    InstructionSet instructions;

    // See notes.c. They are zero unless the VM wants notes.
    LlvmNotes *notes;
    LLVMMetadataRef scope;
    BlockId *loop_of_block;
    LlvmPhase phase;
    int64_t phase_start;
} Unit;

// LLVM's errors and warnings count as failures.
void unit_initialize(Unit *unit, Text *failure);
void unit_free(Unit *unit);
// Records the first failure, and returns false.
bool unit_fail(Unit *unit, const char *format, ...) PRINTF_LIKE(2);

// The type of a value in a register, or for the types narrower than int in memory.
LLVMTypeRef unit_type(const Unit *unit, BasicType type);
LLVMValueRef unit_int(const Unit *unit, int32_t value);
LLVMValueRef unit_long(const Unit *unit, int64_t value);
// An integer in each lane of the value's type.
LLVMValueRef unit_constant_like(LLVMValueRef value, uint64_t bits);
LLVMValueRef unit_symbol(const Unit *unit, LinkTarget target);
// An address of the VM's, as a long that the linker fills in. It may add an instruction.
LLVMValueRef unit_address(const Unit *unit, int64_t address);
// The address of the Thread's field at this offset.
LLVMValueRef unit_thread_field(const Unit *unit, size_t offset);
// Adds bytes to a pointer.
LLVMValueRef unit_offset(const Unit *unit, LLVMValueRef base, LLVMValueRef offset);

typedef struct {
    LLVMValueRef *items;
    unsigned count;
} Values;

#define VALUES(...) ((Values){(LLVMValueRef[]){__VA_ARGS__}, COUNT_OF(((LLVMValueRef[]){__VA_ARGS__}))})
#define NO_VALUES ((Values){0})

LLVMTypeRef unit_function_type(LLVMTypeRef result, Values arguments);
LLVMValueRef unit_call_opaque(const Unit *unit, Opaque operation, Values arguments);
// `overloads` are the types in the intrinsic's full name, and end with NULL.
LLVMValueRef unit_intrinsic(const Unit *unit, const char *name, LLVMTypeRef *overloads);
LLVMValueRef unit_call(const Unit *unit, LLVMValueRef function, Values arguments);
// Uses the value without an instruction.
void unit_keep_alive(const Unit *unit, LLVMValueRef value);
// These take a function or a call. An attribute with no value is one of LLVM's keywords.
void unit_add_attribute(const Unit *unit, LLVMValueRef target, const char *name, const char *value);
void unit_set_touches(const Unit *unit, LLVMValueRef call, Touches touches);
void unit_set_metadata(const Unit *unit, LLVMValueRef instruction, const char *kind, LLVMMetadataRef node);
// For the kinds of metadata that have no contents.
void unit_set_marker(const Unit *unit, LLVMValueRef instruction, const char *kind);
// Of a branch, a switch or a select.
void unit_set_weights(const Unit *unit, LLVMValueRef branch, const double *probabilities, uint32_t count);
// Moves what precedes the instruction, and the edges into its block, to a new block. It leaves the builder at the end
// of that block, which has no terminator yet.
LLVMBasicBlockRef unit_split_before(const Unit *unit, LLVMValueRef instruction);

// A copy of the function's instructions, for stages that change them as they go.
typedef VEC(LLVMValueRef) Instructions;
Instructions unit_instructions(const Unit *unit);

// The stages, in order. A call that is a site has its node's number as its statepoint id.
void unit_translate(Unit *unit, const Graph *graph);
// Whether the next stage would find work. That one needs the function as LLVM's reg2mem leaves it.
bool unit_has_dispatch(const Unit *unit);
void unit_thread_dispatch(const Unit *unit);
// Fails if the optimizer has made something of a reference that the collector could not follow.
bool unit_widen_references(Unit *unit);
void unit_expand(Unit *unit, bool implicit_null_checks);
// The part of that for a call of llvm.fptosi.sat.
void unit_expand_conversion(const Unit *unit, LLVMValueRef call);
