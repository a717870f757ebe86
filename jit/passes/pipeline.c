// The order of the passes, and the checks and dumps between them.
#include "base/flags.h"
#include "base/host.h"
#include "jit/observe/observe.h"
#include "jit/passes/passes.h"
#include "runtime/classes/class.h"
#include "runtime/threads/safepoint.h"

#include <string.h>

// Each round of escape analysis reaches one level further into objects that hold other objects.
#define MAX_ESCAPE_ROUNDS 5
#define MAX_REDUNDANCY_ROUNDS 2

typedef bool Pass(Compilation *compilation);

// Whether the running stage has a step that -XX:PrintIRAfter names.
static _Thread_local bool is_print_due;

static bool lists(const char *list, const char *name) {
    for (const char *item = list; item && *item; item += strspn(item, ",\n")) {
        size_t length = strcspn(item, ",\n");
        if (length == strlen(name) && !strncmp(item, name, length)) return true;
        item += length;
    }
    return false;
}

// What -XX:DisablePasses and -XX:PrintIRAfter can name, and what only the second can.
static const char optional_passes[] =
    "aliasing,boxes,conditions,counting,escape,flattening,hoisting,loads,loops,merging,"
    "numbering,origins,peeling,polls,predication,progress,scans,selects,simplify,tiling,"
    "unrolling,values,vectors,zeroing";
static const char fixed_stages[] = "building,redundancy,expansion,sharing,cards,lowering";

static void check_names(const char *option, const char *list, const char *further_names) {
    AUTO_FREE char *copy = memory_copy_string(list);
    for (char *rest = copy, *name; (name = strsep(&rest, ",\n"));) {
        if (!*name || lists(optional_passes, name) || lists(further_names, name)) continue;
        error_printf("Warning: -XX:%s: no pass is called '%s'. The names are %s%s%s\n", option, name, optional_passes,
                     *further_names ? "," : "", further_names);
    }
}

void passes_check_options(void) {
    if (flags.DisablePasses) check_names("DisablePasses", flags.DisablePasses, "");
    if (flags.PrintIRAfter) check_names("PrintIRAfter", flags.PrintIRAfter, fixed_stages);
}

bool pass_is_enabled(const char *name) {
    if (lists(flags.DisablePasses, name)) return false;
    if (lists(flags.PrintIRAfter, name)) is_print_due = true;
    return true;
}

static void print_graph(const Compilation *compilation, const char *stage) {
    SCOPED_TEXT(text);
    const Method *method = compilation->method;
    text_printf(&text, "=== %u %s.%s", compilation->id, method->holder->name->text, method->name->text);
    if (compilation->osr_bci != NOT_OSR) text_printf(&text, " @ %d", compilation->osr_bci);
    text_printf(&text, " after %s\n", stage);
    ir_print(&text, &compilation->graph);
    for (uint32_t i = 0; i < compilation->traps.count; i++) {
        const Trap *trap = &compilation->traps.items[i];
        text_printf(&text, "trap%u: %s at %s %u\n", i, trap_reason_text(trap->reason), trap->method->name->text,
                    trap->bci);
    }
    log_printf("%s", text_string(&text));
}

static void inspect(Compilation *compilation, const char *stage, bool has_changed) {
    bool is_named = flags.PrintIRAfter && (is_print_due || lists(flags.PrintIRAfter, stage));
    if (is_named) is_print_due = false;
    if (!has_changed && !is_named) return;
    ir_update_order(&compilation->graph);
    const char *problem = flags.VerifyIR ? ir_verify(&compilation->graph) : NULL;
    if (flags.PrintIR || is_named) print_graph(compilation, stage);
    if (problem) fatal("bad IR after %s: %s", stage, problem);
}

static bool run_always(Compilation *compilation, const char *name, Pass *pass) {
    bool changed = pass(compilation);
    inspect(compilation, name, changed);
    observe_phase(compilation, name);
    safepoint_poll();
    return changed;
}

static bool run(Compilation *compilation, const char *name, Pass *pass) {
    return pass_is_enabled(name) && run_always(compilation, name, pass);
}

// A branch that the walk has decided hides what the other way knew, until tidying removes it.
static void remove_redundancy(Compilation *compilation) {
    for (int round = 0; round < MAX_REDUNDANCY_ROUNDS; round++) {
        if (!run_always(compilation, "redundancy", eliminate_redundancy)) return;
        uint32_t edits = compilation->graph.edits;
        run(compilation, "simplify", tidy);
        if (edits == compilation->graph.edits) return;
    }
}

static void resolve_operands(Graph *graph) {
    VEC_EACH (operand, &graph->operands) *operand = ir_resolve(graph, *operand);
    VEC_EACH (field, &graph->fields) field->value = ir_resolve(graph, field->value);
}

static void lower(Compilation *compilation) {
    if (run_always(compilation, "expansion", expand_operations)) {
        run_always(compilation, "sharing", share_values);
        run(compilation, "simplify", tidy);
    }
    run_always(compilation, "lowering", finish_lowering);
    if (compilation->tier == TIER_LLVM) {
        run(compilation, "zeroing", skip_needless_zeroing);
        run(compilation, "merging", merge_allocations);
    }
    run_always(compilation, "cards", mark_cards);
    observe_loops(compilation);
    // LLVM makes this choice itself.
    if (compilation->tier == TIER_FAST) run(compilation, "selects", convert_branches);
    if (compilation->tier == TIER_LLVM) {
        run(compilation, "tiling", tile_loops);
        run(compilation, "vectors", vectorize_loops);
        run(compilation, "scans", look_ahead_in_scans);
        run(compilation, "flattening", flatten_branches);
    }
    resolve_operands(&compilation->graph);
}

void optimize_graph(Compilation *compilation) {
    inspect(compilation, "building", true);
    run(compilation, "simplify", tidy);
    remove_redundancy(compilation);

    int rounds = 0;
    for (; rounds < MAX_ESCAPE_ROUNDS && run(compilation, "escape", replace_allocations); rounds++)
        run(compilation, "simplify", simplify);
    if (rounds) remove_redundancy(compilation);

    if (run(compilation, "loops", optimize_loops)) {
        run_always(compilation, "redundancy", eliminate_redundancy);
        run(compilation, "simplify", tidy);
    }
    observe_optimized(compilation);
    lower(compilation);
    observe_lowered(compilation);
}
