// Chooses LLVM's passes by what the method holds, and runs the stages in order.
#include "jit/llvm/helper/pipeline.h"

#include "jit/llvm/helper/notes.h"
#include "jit/llvm/helper/object/object_file.h"
#include "jit/llvm/helper/shape.h"
#include "jit/llvm/helper/unit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#define TRIPLE "x86_64-unknown-linux-gnu"

static const char *const options[] = {
    "kiln-llvm",
    // Stack maps may name registers, so that a slow path costs its fast path no spills.
    "-use-registers-for-deopt-values",
    "-max-registers-for-gc-values=8",
    "-fixup-allow-gcptr-in-csr",
    // Otherwise a state's value may be recomputed into a register at a call that has none to spare.
    "-restrict-statepoint-remat",
    // Otherwise CodeGenPrepare starts the function again after each change, which takes quadratic time.
    "-cgpp-huge-func=0",
    // The jump of a large interpreter's switch is worth copying too.
    "-tail-dup-pred-size=24",
    "-enable-implicit-null-checks",
    // A store of only the bytes that change could mix them with another thread's, into a value that neither wrote.
    "-combiner-reduce-load-op-store-width=false",
    "-combiner-shrink-load-replace-store-with-store=false",
    // Splitting the ranges of values that many exits use is the slowest part of a compile, and only adds moves.
    "-grow-region-complexity-budget=500",
    // The processor reorders instructions itself.
    "-disable-post-ra",
    // The remainder of an unrolled loop costs a mispredicted branch, which is more than the processor gains from the
    // rest.
    "-unroll-runtime=false",
    "-flat-loop-tripcount-threshold=24",
    "-unroll-max-count=4",
    "-unroll-peel-max-count=2",
    // A loop of a few trips is faster as it is than as one masked vector operation and a reduction.
    "-vectorizer-min-trip-count=0",
};

#define COMBINE "instcombine<no-verify-fixpoint>"
#define CLEAN_UP "early-cse<memssa>," COMBINE ",simplifycfg<switch-range-to-icmp>"
#define SIMPLIFY_LOOPS                                                                                       \
    CLEAN_UP ",jump-threading,correlated-propagation,reassociate,"                                           \
             "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>,simple-loop-unswitch)," \
             "simplifycfg," COMBINE ",loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),gvn,"          \
             "correlated-propagation,dse,loop-mssa(licm<allowspeculation>),simplifycfg<switch-to-lookup>," COMBINE

#define VECTORIZE ",loop(loop-rotate),loop-vectorize,loop-load-elim," COMBINE ",simplifycfg<no-keep-loops>"
#define UNROLL ",vector-combine,loop-unroll<O2>," COMBINE ",loop-mssa(licm<allowspeculation>),div-rem-pairs,simplifycfg"

static const char *pipeline_for(Effort effort) {
    if (effort.shape != SHAPE_TIGHT_LOOPS) return effort.shape == SHAPE_LOOPS ? SIMPLIFY_LOOPS : CLEAN_UP;
    return effort.packs_scalars ? SIMPLIFY_LOOPS VECTORIZE ",slp-vectorizer" UNROLL : SIMPLIFY_LOOPS VECTORIZE UNROLL;
}

static LLVMTargetMachineRef machine;
static LLVMPassBuilderOptionsRef pass_options;
static Text data_layout;

void pipeline_initialize(int extra_count, char **extra) {
    const char *arguments[COUNT_OF(options) + extra_count];
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = i < COUNT_OF(options) ? options[i] : extra[i - COUNT_OF(options)];
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMParseCommandLineOptions((int)COUNT_OF(arguments), arguments, NULL);

    LLVMTargetRef target;
    char *error;
    if (LLVMGetTargetFromTriple(TRIPLE, &target, &error)) fatal("%s", error);
    char *processor = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    machine = LLVMCreateTargetMachine(target, TRIPLE, processor, features, LLVMCodeGenLevelDefault, LLVMRelocStatic,
                                      LLVMCodeModelSmall);
    LLVMDisposeMessage(processor);
    LLVMDisposeMessage(features);
    pass_options = LLVMCreatePassBuilderOptions();

    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    char *description = LLVMCopyStringRepOfTargetData(layout);
    text_printf(&data_layout, "%s-ni:%d:%d", description, SPACE_WIDE, SPACE_NARROW);
    LLVMDisposeMessage(description);
    LLVMDisposeTargetData(layout);
}

static bool run_passes(Unit *unit, const char *passes) {
    LLVMErrorRef error = LLVMRunPasses(unit->module, passes, machine, pass_options);
    if (!error) return true;
    char *message = LLVMGetErrorMessage(error);
    unit_fail(unit, "%s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

typedef struct {
    const Request *request;
    Reply *reply;
} Job;

static bool inspect(const Job *job, Unit *unit, const char *stage) {
    if (job->request->print_llvm) {
        char *text = LLVMPrintModuleToString(unit->module);
        text_printf(&job->reply->log, "; LLVM IR %s\n%s\n", stage, text);
        LLVMDisposeMessage(text);
    }
    if (!job->request->verify) return true;
    char *message;
    bool is_broken = LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &message);
    if (is_broken) unit_fail(unit, "bad LLVM IR %s: %s", stage, message);
    LLVMDisposeMessage(message);
    return !is_broken;
}

static void emit(Unit *unit, MachineCode *code) {
    LLVMMemoryBufferRef object;
    char *error;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, unit->module, LLVMObjectFile, &error, &object)) fatal("%s", error);
    if (!unit->failure->length) object_file_read((const uint8_t *)LLVMGetBufferStart(object), code, unit->failure);
    LLVMDisposeMemoryBuffer(object);
}

static void limit_instructions(const Unit *unit, InstructionSet instructions) {
    if (instructions >= processor_instructions()) return;
    unit_add_attribute(unit, unit->function, "target-cpu", instructions == INSTRUCTIONS_AVX2 ? "x86-64-v3" : "x86-64");
    unit_add_attribute(unit, unit->function, "target-features", "+sse2");
}

// A user's pipeline may drop the declarations that nothing uses yet, which later stages need. So while it runs, a
// second function uses them all.
static bool run_foreign_passes(Unit *unit, const char *passes) {
    LLVMTypeRef type = LLVMFunctionType(unit_type(unit, T_VOID), &unit->pointer, 1, false);
    LLVMValueRef keeper = LLVMAddFunction(unit->module, "keeper", type), place = LLVMGetParam(keeper, 0);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(unit->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(unit->context, keeper, ""));
    for (LLVMValueRef kept = LLVMGetFirstFunction(unit->module); kept != keeper; kept = LLVMGetNextFunction(kept))
        if (!LLVMGetIntrinsicID(kept)) LLVMSetVolatile(LLVMBuildStore(builder, kept, place), true);
    for (LLVMValueRef kept = LLVMGetFirstGlobal(unit->module); kept; kept = LLVMGetNextGlobal(kept))
        LLVMSetVolatile(LLVMBuildStore(builder, kept, place), true);
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    const bool has_run = run_passes(unit, passes);
    LLVMDeleteFunction(keeper);
    return has_run;
}

static bool optimize(const Job *job, Unit *unit, Effort effort) {
    const char *passes = job->request->pipeline.length ? job->request->pipeline.bytes : pipeline_for(effort);
    job->reply->notes.has_tried_vectors = strstr(passes, "loop-vectorize") || strstr(passes, "default<O");
    job->reply->notes.remarks.count = 0;
    notes_enter_phase(unit, LLVM_OPTIMIZE);
    if (!(job->request->pipeline.length ? run_foreign_passes : run_passes)(unit, passes)) return false;
    if (!unit_has_dispatch(unit)) return true;
    if (!run_passes(unit, "reg2mem")) return false;
    unit_thread_dispatch(unit);
    return run_passes(unit, "function(unreachableblockelim,mem2reg,early-cse)");
}

static void translate(const Job *job, Unit *unit) {
    if (job->request->wants_notes) unit->notes = &job->reply->notes;
    notes_enter_phase(unit, LLVM_TRANSLATE);
    LLVMSetTarget(unit->module, TRIPLE);
    LLVMSetDataLayout(unit->module, text_string(&data_layout));
    unit->instructions = job->request->instructions;
    unit_translate(unit, &job->request->graph);
    limit_instructions(unit, job->request->instructions);
}

typedef enum { ATTEMPT_DONE, ATTEMPT_FAILED, ATTEMPT_LOST_REFERENCES } Attempt;

static Attempt attempt(const Job *job, Effort effort) {
    CLEANUP(unit_free) Unit unit;
    unit_initialize(&unit, &job->reply->failure);
    translate(job, &unit);
    if (!inspect(job, &unit, "as translated") || !optimize(job, &unit, effort) || !inspect(job, &unit, "as optimized"))
        return ATTEMPT_FAILED;
    listing_free(&job->reply->notes.listing);
    if (job->request->wants_listing) notes_list(&unit, &job->reply->notes.listing);
    notes_enter_phase(&unit, LLVM_CODEGEN);
    if (!unit_widen_references(&unit)) return ATTEMPT_LOST_REFERENCES;
    if (!run_passes(&unit, "rewrite-statepoints-for-gc")) return ATTEMPT_FAILED;
    unit_expand(&unit, job->request->implicit_null_checks);
    if (inspect(job, &unit, "with statepoints")) emit(&unit, &job->reply->code);
    notes_enter_phase(&unit, LLVM_CODEGEN);
    return unit.failure->length ? ATTEMPT_FAILED : ATTEMPT_DONE;
}

void pipeline_compile(Request *request, Reply *reply) {
    const Job job = {request, reply};
    Effort effort = choose_effort(&request->graph);
    // Fewer passes may leave the references alone. A user's pipeline has no smaller form.
    while (attempt(&job, effort) == ATTEMPT_LOST_REFERENCES && !request->pipeline.length &&
           effort.shape != SHAPE_STRAIGHT) {
        if (request->print_llvm) text_printf(&reply->log, "; Trying fewer passes: %s\n", text_string(&reply->failure));
        text_free(&reply->failure);
        effort.shape--;
    }
}
