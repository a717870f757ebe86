// What the options ask for when memory runs out.
#pragma once

// Call this before throwing the OutOfMemoryError. It may collect, or end the process.
void out_of_memory_react(const char *message);
