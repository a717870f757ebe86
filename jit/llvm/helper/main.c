// kiln-llvm: compiles graphs for the VM on the socket that is its standard input, or replays one that was saved.
#include "jit/llvm/helper/pipeline.h"

#include <fcntl.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef KILN_ASSERTS
#define ALWAYS_VERIFY true
#else
#define ALWAYS_VERIFY false
#endif

// The VM hangs up when it ends, or when it tires of waiting. A compile that is under way is then of no use.
static void *exit_on_hangup(void *unused) {
    struct pollfd channel = {STDIN_FILENO, POLLRDHUP};
    while (poll(&channel, 1, -1) <= 0) continue;
    _exit(EXIT_SUCCESS);
}

static void report_fatal_error(const char *reason) {
    Reply reply = {0};
    text_printf(&reply.failure, "LLVM gave up: %s", reason);
    reply_write(STDIN_FILENO, &reply);
    _exit(EXIT_FAILURE);
}

// The terminal signals the whole process group, and what that means is for the program to decide.
static void detach_from_terminal(void) {
    static const int ignored[] = {SIGINT, SIGQUIT, SIGHUP, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < COUNT_OF(ignored); i++) (void)signal(ignored[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int serve(void) {
    detach_from_terminal();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    // Each compile reuses the memory of the last, instead of faulting it in again.
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);
    mallopt(M_MMAP_THRESHOLD, 16 * MIB);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, exit_on_hangup, NULL) != 0) return EXIT_FAILURE;
    LLVMInstallFatalErrorHandler(report_fatal_error);
    pipeline_initialize(0, NULL);
    for (bool is_open = true; is_open;) {
        Request request = {0};
        Reply reply = {0};
        is_open = request_read(STDIN_FILENO, &request);
        request.verify |= ALWAYS_VERIFY;
        if (is_open) pipeline_compile(&request, &reply);
        is_open = is_open && reply_write(STDIN_FILENO, &reply);
        request_free(&request);
        reply_free(&reply);
    }
    _exit(EXIT_SUCCESS);
}

// Returns false for an option that is LLVM's.
static bool take_option(Request *request, const char *option) {
    static const char passes[] = "--passes=";
    if (strcmp(option, "--print") == 0) {
        request->print_llvm = request->verify = true;
    } else if (strncmp(option, passes, strlen(passes)) == 0) {
        text_free(&request->pipeline);
        text_append(&request->pipeline, option + strlen(passes));
    } else {
        return false;
    }
    return true;
}

static int replay(const char *path, int option_count, char **options) {
    Request request = {0};
    int file = open(path, O_RDONLY);
    if (file < 0) {
        (void)fprintf(stderr, "kiln-llvm: cannot read %s: %m\n", path);
        return EXIT_FAILURE;
    }
    if (!request_read(file, &request)) {
        (void)fprintf(stderr, "kiln-llvm: %s is not a request that this build of kiln saved\n", path);
        return EXIT_FAILURE;
    }
    close(file);
    request.print_llvm = request.verify = request.wants_notes = request.wants_listing = false;
    while (option_count > 0 && take_option(&request, *options)) {
        option_count--;
        options++;
    }
    pipeline_initialize(option_count, options);
    Reply reply = {0};
    clock_t start = clock();
    pipeline_compile(&request, &reply);
    printf("%s%s: ", text_string(&reply.log), path);
    bool has_failed = reply.failure.length;
    if (has_failed) {
        printf("%s\n", text_string(&reply.failure));
    } else {
        printf("%u bytes, %u sites, %.1f ms\n", reply.code.bytes.count, reply.code.sites.count,
               (double)(clock() - start) * 1e3 / CLOCKS_PER_SEC);
    }
    request_free(&request);
    reply_free(&reply);
    LLVMShutdown(); // Prints the reports that options such as -time-passes ask for.
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--serve") == 0) return serve();
    if (argc >= 2 && argv[1][0] != '-') return replay(argv[1], argc - 2, argv + 2);
    (void)fputs("Usage: kiln-llvm FILE [--print] [--passes=PIPELINE] [LLVM's options]\n"
                "Compiles a request that kiln saved because of -XX:SaveLLVMCompiles=DIR.\n",
                stderr);
    return EXIT_FAILURE;
}
