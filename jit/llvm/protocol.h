// What the VM and the LLVM helper say to each other: a request with a graph, then a reply with machine code.
#pragma once

#include "base/processor.h"
#include "jit/install/machine_code.h"

typedef struct {
    Graph graph;     // Lowered. Its `floating` map is not sent.
    bool print_llvm; // Put LLVM's IR in the reply's log.
    bool verify;     // Have LLVM check its IR between stages.
    InstructionSet instructions;
    bool implicit_null_checks;
} Request;

typedef struct {
    MachineCode code;
    Text failure; // Empty on success.
    Text log;
} Reply;

// These work on a socket or a file. They return false if it ends, times out, or holds no whole message of this
// build. What was read must be freed either way.
bool request_write(int descriptor, const Request *request);
bool request_read(int descriptor, Request *request);
bool reply_write(int descriptor, const Reply *reply);
bool reply_read(int descriptor, Reply *reply);
void reply_free(Reply *reply);
