// Carries origins through LLVM as debug locations, and collects what it has to say.
//
// A location's line is the node's origin. Its column is the header of the innermost loop around the node, which tells
// what loop a remark is about however the loop has been rotated or copied since.
#include "jit/llvm/helper/notes.h"

#include "jit/ir/flow.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <string.h>

#define FILE_NAME "kiln"
#define DWARF_VERSION 4

static void add_module_flag(const Unit *unit, const char *name, int32_t value) {
    LLVMAddModuleFlag(unit->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(unit_int(unit, value)));
}

// Passes word their remarks only if some are asked for. Naming a pass would make it analyze more than it needs to.
static void enable_remarks(void) {
    static bool is_enabled;
    if (!is_enabled) LLVMParseCommandLineOptions(2, (const char *[]){"kiln-llvm", "-pass-remarks=^$"}, NULL);
    is_enabled = true;
}

static void find_loops(Unit *unit, const Graph *graph) {
    Graph copy = *graph;
    CLEANUP(flow_free) Flow flow = flow_analyze_ordered(&copy);
    unit->loop_of_block = memory_zeroed(graph->blocks.count * sizeof(BlockId));
    IR_EACH_BLOCK (block, graph) unit->loop_of_block[block] = flow.loops[flow.blocks[block].loop].header;
}

void notes_begin(Unit *unit, const Graph *graph) {
    if (!unit->notes) return;
    enable_remarks();
    find_loops(unit, graph);
    add_module_flag(unit, "Debug Info Version", (int32_t)LLVMDebugMetadataVersion());
    add_module_flag(unit, "Dwarf Version", DWARF_VERSION);
    LLVMDIBuilderRef builder = LLVMCreateDIBuilder(unit->module);
    LLVMMetadataRef file = LLVMDIBuilderCreateFile(builder, FILE_NAME, strlen(FILE_NAME), "", 0);
    LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageJava, file, "", 0, true, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    unit->scope = LLVMDIBuilderCreateFunction(builder, file, FILE_NAME, strlen(FILE_NAME), "", 0, file, 0, type, false,
                                              true, 0, LLVMDIFlagZero, true);
    LLVMSetSubprogram(unit->function, unit->scope);
    LLVMDIBuilderFinalize(builder);
    LLVMDisposeDIBuilder(builder);
}

void notes_set_position(const Unit *unit, const Graph *graph, NodeId id) {
    if (!unit->notes) return;
    const Node *node = ir_node(graph, id);
    BlockId loop = unit->loop_of_block[node->block];
    // LLVM takes the jump into a loop for the place of the loop itself.
    const BlockId target = node->op == IR_JUMP ? ir_successor(graph, node->block, 0) : 0;
    if (target && unit->loop_of_block[target] == target) loop = target;
    LLVMSetCurrentDebugLocation2(
        unit->builder, LLVMDIBuilderCreateDebugLocation(unit->context, node->origin, loop, unit->scope, NULL));
}

// Those of the vectorizer, and those that say that a loop is gone.
static bool is_about_vectors(const char *remark) {
    static const char *const phrases[] = {
        "vectorized loop", "loop not vectorized", "the cost-model indicates that vec", "completely unrolled",
        "Loop deleted",    "Formed a call to",    "Transformed loop-strided store"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strncmp(remark, phrases[i], strlen(phrases[i])) == 0) return true;
    return false;
}

// A description is "kiln:LINE:COLUMN: text".
void notes_take_remark(const Unit *unit, LLVMDiagnosticInfoRef diagnostic) {
    if (!unit->notes || unit->phase != LLVM_OPTIMIZE) return;
    char *description = LLVMGetDiagInfoDescription(diagnostic);
    const char *line = strchr(description, ':'), *column = line ? strchr(line + 1, ':') : NULL;
    char *rest = NULL;
    const BlockId loop = column ? (BlockId)strtoul(column + 1, &rest, 10) : 0;
    if (loop && strncmp(rest, ": ", 2) == 0 && is_about_vectors(rest + 2)) {
        Text *texts = &unit->notes->remark_texts;
        vec_push(&unit->notes->remarks, (LoopRemark){loop, (uint32_t)texts->length});
        text_append_bytes(texts, rest + 2, strcspn(rest + 2, "\n"));
        text_append_bytes(texts, "", 1);
    }
    LLVMDisposeMessage(description);
}

void notes_enter_phase(Unit *unit, LlvmPhase phase) {
    if (!unit->notes) return;
    const int64_t now = clock_thread_nanos();
    if (unit->phase_start) unit->notes->nanos[unit->phase] += now - unit->phase_start;
    unit->phase = phase;
    unit->phase_start = now;
}

// LLVM prints an instruction's metadata last. None of it is shown, since the tables that it refers to are not.
void notes_list(const Unit *unit, Listing *listing) {
    Instructions instructions = unit_instructions(unit);
    LLVMValueRef *next = instructions.items, *end = next + instructions.count;
    char *text = LLVMPrintValueToString(unit->function);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (!*line) continue;
        uint32_t origin = 0;
        if (strstr(line, ", !dbg !")) {
            while (next < end && !LLVMInstructionGetDebugLoc(*next)) next++;
            if (next < end) origin = LLVMDILocationGetLine(LLVMInstructionGetDebugLoc(*next++));
        }
        const char *metadata = strstr(line, ", !");
        text_append_bytes(&listing->text, line, metadata ? (size_t)(metadata - line) : strlen(line));
        listing_end_line(listing, origin, NO_CODE_OFFSET);
    }
    LLVMDisposeMessage(text);
    vec_free(&instructions);
}
