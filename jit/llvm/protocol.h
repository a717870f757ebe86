// What the VM and the LLVM helper say to each other: a request with a graph, then a reply with machine code.
#pragma once

#include "base/processor.h"
#include "jit/install/machine_code.h"
#include "jit/ir/listing.h"

typedef struct {
    Graph graph;     // Lowered. Its `floating` map is not sent.
    bool print_llvm; // Put LLVM's IR in the reply's log.
    bool verify;     // Have LLVM check its IR between stages.
    InstructionSet instructions;
    bool implicit_null_checks;
    bool wants_notes, wants_listing; // The first also asks for the origins of the machine code.
    Text pipeline;                   // The passes to run, or empty for those that suit the graph.
} Request;

typedef enum { LLVM_TRANSLATE, LLVM_OPTIMIZE, LLVM_CODEGEN, LLVM_PHASE_COUNT } LlvmPhase;

typedef struct {
    BlockId loop;  // Its header.
    uint32_t text; // In `remark_texts`, where it ends with a NUL.
} LoopRemark;

// For the event log.
typedef struct {
    int64_t nanos[LLVM_PHASE_COUNT];
    bool has_tried_vectors;
    VEC(LoopRemark) remarks;
    Text remark_texts;
    Listing listing; // Of the optimized IR.
} LlvmNotes;

typedef struct {
    MachineCode code;
    Text failure; // Empty on success.
    Text log;
    LlvmNotes notes;
} Reply;

// These work on a socket or a file. They return false if it ends, times out, or holds no whole message of this
// build. What was read must be freed either way.
bool request_write(int descriptor, const Request *request);
bool request_read(int descriptor, Request *request);
bool reply_write(int descriptor, const Reply *reply);
bool reply_read(int descriptor, Reply *reply);
void request_free(Request *request);
void reply_free(Reply *reply);
