// Checks the compilers' options before the VM boots. Each check returns NULL, or a message for the user.
#include "base/flags.h"
#include "jit/jit.h"
#include "jit/llvm/client.h"
#include "jit/passes/passes.h"
#include "jit/policy/commands.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static Text problem;

static const char *check_ranges(void) {
    if (flags.ForceVectorLanes == 1 || flags.ForceVectorLanes > 64) return "ForceVectorLanes must be from 2 to 64";
    if (flags.Surveys < 0 || flags.Surveys > 16) return "Surveys must be from 0 to 16";
    if (flags.SampleInterval < 0) return "SampleInterval must not be negative";
    return NULL;
}

static bool is_writable_directory(const char *path) {
    SCOPED_TEXT(inside);
    text_printf(&inside, "%s/.", path);
    return access(text_string(&inside), W_OK) == 0;
}

static const char *check_folder_for_compiles(void) {
    const char *folder = flags.SaveLLVMCompiles;
    if (!folder || ((mkdir(folder, 0777) == 0 || errno == EEXIST) && is_writable_directory(folder))) return NULL;
    text_printf(&problem, "Cannot write -XX:SaveLLVMCompiles=%s: %m", folder);
    return text_string(&problem);
}

// Compiles a method that does nothing, so that LLVM says what it thinks of the pipeline.
static const char *check_pipeline(void) {
    if (!flags.LLVMPipeline) return NULL;
    CLEANUP(request_free) Request request = {.instructions = processor_usable_instructions()};
    ir_initialize(&request.graph);
    ir_insert(&(Cursor){&request.graph, ENTRY_BLOCK}, (Node){.op = IR_RETURN}, NULL, 0);
    ir_compute_order(&request.graph);
    text_append(&request.pipeline, flags.LLVMPipeline);
    LlvmClient client = {0};
    CLEANUP(reply_free) Reply reply = {0};
    llvm_compile(&client, &request, &reply);
    llvm_disconnect(&client);
    if (!reply.failure.length) return NULL;
    text_printf(&problem, "Invalid LLVMPipeline: %s", text_string(&reply.failure));
    return text_string(&problem);
}

const char *jit_check_options(void) {
    passes_check_options();
    return check_ranges() ?: check_folder_for_compiles() ?: check_pipeline() ?: commands_parse(flags.CompileCommand);
}
