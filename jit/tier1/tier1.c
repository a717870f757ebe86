#include "jit/tier1/tier1.h"

const char *tier1_generate(Graph *graph, MachineCode *code) {
    return "tier 1 has no back end";
}
