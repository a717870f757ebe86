// What a back end makes of a graph: instructions that are not yet linked, and where values are at each site.
#pragma once

#include "jit/ir/ir.h"

// The functions that machine code may name. LLVM calls the C library's when the processor lacks an instruction.
#define LINKED_FUNCTIONS(X)    \
    X(stub_slow_call)          \
    X(stub_trap)               \
    X(stub_slow_call_in_place) \
    X(stub_trap_in_place)      \
    X(slow_poll)               \
    X(slow_new_instance)       \
    X(slow_new_array)          \
    X(slow_new_array_to_fill)  \
    X(memset)                  \
    X(memcpy)                  \
    X(memmove)                 \
    X(fma)                     \
    X(fmaf)                    \
    X(floor)                   \
    X(floorf)                  \
    X(ceil)                    \
    X(ceilf)                   \
    X(trunc)                   \
    X(truncf)                  \
    X(rint)                    \
    X(rintf)

// The first three lie below 2 GiB, and so does metadata. The functions do not.
typedef enum : uint8_t {
    LINK_CODE,     // Code.start.
    LINK_OBJECTS,  // Code.objects.
    LINK_OFF_HEAP, // Address zero. To LLVM it is one array, which holds all memory outside the heap.
    LINK_CARD_TABLE,
    LINK_ADDRESS, // One that the IR names. It is linked so that the code can serve another run.
#define X(name) LINK_##name,
    LINKED_FUNCTIONS(X)
#undef X
        LINK_TARGET_COUNT
} LinkTarget;

const char *link_target_name(LinkTarget target);

// Instructions reach a function through a veneer among the data: this jump, then the function's address.
#define VENEER_JUMP_BYTES 8
extern const uint8_t veneer_jump[VENEER_JUMP_BYTES];

typedef enum : uint8_t { RELOCATION_ABSOLUTE_32, RELOCATION_ABSOLUTE_64, RELOCATION_RELATIVE_32 } RelocationKind;

// The field at `offset` gets the target's address plus the addend, less its own address if it is relative.
typedef struct {
    uint32_t offset;
    RelocationKind kind;
    LinkTarget target;
    int32_t addend;
    uintptr_t address; // For LINK_ADDRESS.
} Relocation;

// A call that stands for a safepoint or an exit. A node may have several, and exits with one state may share one.
typedef struct {
    uint32_t return_offset;
    NodeId node;
    uint32_t first_value; // One for each of ir_state_inputs, in that order. Their types are left out.
    // Roots may repeat and come in any order. Bases and the state's references need not be listed by themselves.
    uint32_t first_root, root_count;
} MachineSite;

// The instructions from this offset up to the next entry's come from nodes with this origin.
typedef struct {
    uint32_t offset, origin;
} MachineOrigin;

typedef struct {
    VEC(uint8_t) bytes; // The instructions, which start with the entry, then read-only data.
    uint32_t instruction_bytes;
    VEC(Relocation) relocations;
    VEC(MachineSite) sites; // Sorted by offset.
    VEC(Location) values;
    VEC(CodeRoot) roots;
    VEC(int64_t) numbers; // For LOCATION_NUMBER.
    VEC(NullCheck) null_checks;
    VEC(MachineOrigin) origins; // Sorted by offset. Empty unless the nodes have origins.
} MachineCode;

// The location of a constant, which is added to `numbers` if it is not small.
Location machine_code_constant(MachineCode *code, int64_t bits);
// Offsets must come in order. An origin of 0 leaves the last one in force.
void machine_code_add_origin(MachineCode *code, uint32_t offset, uint32_t origin);
void machine_code_free(MachineCode *code);
