// The VM's end of the channel to an LLVM helper process. Nothing here touches the heap, so callers should be safe.
#pragma once

#include "jit/llvm/protocol.h"

// One thread's helper. A zeroed client has none yet.
typedef struct {
    _Atomic int channel;
    _Atomic bool is_interrupted;
    int failures_in_a_row;
    int niceness;        // How much lower the helper's priority is than the VM's.
    const char *program; // NULL for the kiln-llvm beside libjvm.so.
} LlvmClient;

// Starts the helper if it is not running, without waiting for it to be ready. Returns 0 or an errno value.
int llvm_connect(LlvmClient *client);
// Fills in a zeroed reply. A helper that cannot start, crashes or hangs makes it a failure.
void llvm_compile(LlvmClient *client, const Request *request, Reply *reply);
// Whether helpers have failed so often that it is no use starting another.
bool llvm_is_broken(const LlvmClient *client);
// Lets the helper end.
void llvm_disconnect(LlvmClient *client);
// The same from any thread. A compile that is under way fails at once, and is_interrupted says why.
void llvm_interrupt(LlvmClient *client);
// The kiln-llvm beside libjvm.so.
const char *llvm_helper_path(void);
