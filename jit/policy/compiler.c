// Runs the stages of a compile, and prints what the options ask for.
#include "jit/policy/compiler.h"

#include "base/counters.h"
#include "base/flags.h"
#include "jit/install/disassembler.h"
#include "jit/install/install.h"
#include "jit/jit.h"
#include "jit/observe/observe.h"
#include "jit/policy/reuse.h"
#include "jit/tier1/tier1.h"
#include "runtime/objects/handles.h"
#include "runtime/threads/safepoint.h"

#include <fcntl.h>
#include <unistd.h>

// LLVM's time grows faster than the graph. These keep it to seconds.
#define MAX_NODES 40000
#define MAX_SITE_VALUES 400000

static _Atomic uint32_t last_id;
static _Atomic int64_t total_nanos;

int64_t jit_total_compile_nanos(void) {
    return total_nanos;
}

// `kiln-llvm FILE` replays it.
static void save_request(const Request *request, uint32_t id) {
    const char *directory = flags.SaveLLVMCompiles ?: secure_getenv("KILN_SAVE_REQUESTS");
    if (!directory) return;
    SCOPED_TEXT(name);
    text_printf(&name, "%s/%u.request", directory, id);
    const char *path = text_string(&name);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (file < 0 || !request_write(file, request)) log_printf("Cannot write %s: %m\n", path);
    if (file >= 0) close(file);
}

static bool is_within_budget(const Graph *graph) {
    uint32_t nodes = 0, site_values = 0;
    NodeList inputs = {0};
    IR_EACH_BLOCK (block, graph) {
        IR_EACH_NODE (id, graph, block) {
            nodes++;
            if (!ir_op_is(ir_node(graph, id)->op, IR_IS_SAFEPOINT)) continue;
            inputs.count = 0;
            ir_state_inputs(graph, ir_node(graph, id)->state, &inputs);
            site_values += inputs.count;
        }
    }
    vec_free(&inputs);
    return nodes <= MAX_NODES && site_values <= MAX_SITE_VALUES;
}

// Returns NULL, or why it failed.
static const char *llvm_generate(LlvmClient *client, Compilation *compilation, Reply *reply) {
    Request request = {
        .graph = compilation->graph,
        .print_llvm = flags.PrintLLVM,
        .verify = flags.VerifyIR,
        .instructions = processor_usable_instructions(),
        .implicit_null_checks = flags.ImplicitNullChecks,
    };
    if (!is_within_budget(&request.graph)) return "too large for LLVM";
    if (flags.LLVMPipeline) text_append(&request.pipeline, flags.LLVMPipeline);
    observe_llvm_request(compilation, &request);
    save_request(&request, compilation->id);
    llvm_compile(client, &request, reply);
    text_free(&request.pipeline);
    observe_llvm_reply(compilation, reply);
    if (reply->log.length) log_printf("%s", text_string(&reply->log));
    return reply->failure.length ? text_string(&reply->failure) : NULL;
}

// Returns false with the compilation's `failure` set.
static bool generate_code(LlvmClient *client, Compilation *compilation, Reply *reply) {
    if (!build_graph(compilation)) return false;
    optimize_graph(compilation);
    if (compilation->failure) return false;
    thread_become_safe();
    compilation->failure = compilation->tier == TIER_FAST ? tier1_generate(&compilation->graph, &reply->code)
                                                          : llvm_generate(client, compilation, reply);
    if (compilation->tier == TIER_FAST) observe_phase(compilation, "tier1");
    thread_become_running();
    return !compilation->failure;
}

static Outcome publish(Compilation *compilation, const MachineCode *machine_code) {
    Code *code = install_code(compilation, machine_code);
    if (!code) {
        compilation->failure = "the code cache is full";
        return OUTCOME_CACHE_FULL;
    }
    code->is_counting = compilation->purpose == PURPOSE_SURVEY;
    observe_code(compilation, code, machine_code);
    if (commands_want_assembly(compilation->method)) {
        SCOPED_TEXT(listing);
        disassemble(&listing, code, machine_code, compilation);
        log_printf("%s\n", text_string(&listing));
    }
    if (code_publish(code)) {
        reuse_save(compilation, code, machine_code);
        return OUTCOME_PUBLISHED;
    }
    compilation->failure = "an assumption broke or better code came meanwhile";
    return OUTCOME_OVERTAKEN;
}

bool compiler_publish_saved(Code *code, int64_t nanos) {
    code->id = ++last_id;
    if (!code_publish(code)) return false;
    observe_cached_code(code, nanos);
    return true;
}

static void count_compile(const Compilation *compilation, int64_t nanos) {
    const bool is_osr = compilation->osr_bci != NOT_OSR;
    COUNT("jit.compiles");
    COUNT_BY("jit.osr_compiles", is_osr);
    if (compilation->tier == TIER_FAST) {
        COUNT("jit.tier1_compiles");
        COUNT_BY("jit.tier1_osr_compiles", is_osr);
        COUNT_BY("jit.tier1_micros", nanos / 1000);
    } else {
        COUNT("jit.tier2_compiles");
        COUNT_BY("jit.tier2_osr_compiles", is_osr);
        COUNT_BY("jit.tier2_micros", nanos / 1000);
    }
}

static void report_compile(Compilation *compilation, uint32_t code_bytes, int64_t nanos) {
    total_nanos += nanos;
    if (compilation->failure) {
        COUNT("jit.failures");
    } else {
        count_compile(compilation, nanos);
    }
    observe_end(compilation, code_bytes, nanos);
}

static uint8_t refusal_bit(Tier tier, bool is_for_loop) {
    return 1 << ((2 * tier) + is_for_loop);
}

bool compiler_has_refused(Method *method, Tier tier, bool is_for_loop) {
    return profile_compile_state(method)->refusals & refusal_bit(tier, is_for_loop);
}

Outcome compiler_run(Compilation *compilation, LlvmClient *client) {
    const int64_t start = clock_nanos();
    Method *method = compilation->method;
    compilation->id = ++last_id;
    compilation->premises.is_wanted = reuse_wants_code();
    CLEANUP(reply_free) Reply reply = {0};
    thread_current()->compiling = method;
    observe_begin(compilation);
    Outcome outcome = generate_code(client, compilation, &reply) ? publish(compilation, &reply.code) : OUTCOME_REFUSED;
    if (outcome == OUTCOME_REFUSED && compilation->purpose == PURPOSE_FIRST_CODE)
        profile_compile_state(method)->refusals |= refusal_bit(compilation->tier, compilation->osr_bci != NOT_OSR);
    if (!client || !client->is_interrupted) report_compile(compilation, reply.code.bytes.count, clock_nanos() - start);
    observe_free(compilation);
    thread_current()->compiling = NULL;
    return outcome;
}
