// Makes the boot snapshot. It comes from processes of its own, so that it is the same whichever program runs first, and
// holds nothing of that program's.
#include "src/cache/training.h"

#include "base/cache_folder.h"
#include "base/counters.h"
#include "base/host.h"
#include "jit/llvm/client.h"
#include "jit/policy/queue.h"
#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/saved/archive.h"
#include "runtime/interpreter/call.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/strings.h"
#include "src/boot/boot.h"
#include "src/options/flag_table.h"
#include "src/options/options.h"
#include "src/snapshot/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// More than a snapshot takes.
#define ROOM_BYTES (16 * MIB)
#define TIMEOUT_SECONDS 30
// An empty file of this purpose says that training has failed, so that not every run pays for another try.
#define FAILURE "failure"
#define SECONDS_BETWEEN_TRIES 600
// What a short rehearsal calls this often, real programs call often enough to compile.
#define REHEARSAL_COMPILE_THRESHOLD 200
// The launcher's number for starting a class by its name.
#define LAUNCH_CLASS 1

static bool has_files_of(CacheRole role) {
    return role == ROLE_TRAINING ? snapshot_is_complete() : cache_age_seconds(CACHE_BOOT, ARCHIVE_PURPOSE) >= 0;
}

static bool is_complete(void) {
    return has_files_of(ROLE_TRAINING) && has_files_of(ROLE_REHEARSAL);
}

static void fail(void) {
    _exit(1);
}

static void leave_surroundings(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    (void)signal(SIGALRM, SIG_DFL);
    alarm(TIMEOUT_SECONDS);
    const int null = open("/dev/null", O_RDWR);
    if (null < 0) fail();
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) dup2(null, stream);
    closefrom(STDERR_FILENO + 1);
    clearenv();
    setenv("LC_ALL", "C.UTF-8", true);
}

static void forget_options(CacheRole role, const char *java_home) {
    Flags kept = {
#define FLAG(kind, name, initial, meaning) .name = FLAG_ROLE == FLAG_SHAPES ? flags.name : (initial),
#include "base/flags.def"
#undef FLAG
    };
    kept.MaxCacheSize = flags.MaxCacheSize;
    kept.UseCompiler = role == ROLE_REHEARSAL;
    kept.TieredStopAtLevel = 1;
    kept.CompileThreshold = REHEARSAL_COMPILE_THRESHOLD;
    options_reset(&kept);
    host_hooks.abort = fail;

    AUTO_FREE char *helper = memory_copy_string(llvm_helper_path());
    SCOPED_TEXT(jar);
    text_printf(&jar, "%s/training.jar", dirname(helper));
    property_set("java.class.path", text_string(&jar));
    properties_add_defaults(java_home);
}

// Returns true in the copy.
static bool fork_for(CacheRole role, const char *java_home) {
    const pid_t child = has_files_of(role) ? -1 : fork();
    if (child == 0) {
        cache_set_role(role);
        leave_surroundings();
        forget_options(role, java_home);
        return true;
    }
    if (child < 0) return false;
    COUNT("cache.trainings");
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    return false;
}

void training_ensure_snapshot(const char *java_home) {
    if (!cache_is_on(CACHE_BOOT) || is_complete()) return;
    const int64_t since_failure = cache_age_seconds(CACHE_BOOT, FAILURE);
    if (since_failure >= 0 && since_failure < SECONDS_BETWEEN_TRIES) return;
    const int claim = cache_claim_training(ROOM_BYTES);
    if (claim < 0 || fork_for(ROLE_TRAINING, java_home) || fork_for(ROLE_REHEARSAL, java_home)) return;
    if (!is_complete()) cache_write(CACHE_BOOT, FAILURE, NULL, 0);
    close(claim);
}

// Starts the program as the JDK's launcher would.
static bool run_program(void) {
    HANDLE_SCOPE;
    Class *launcher = boot_class("sun/launcher/LauncherHelper");
    Handle name = handle_new(string_new("Training"));
    const Object *mirror =
        call_static(launcher, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", true, LAUNCH_CLASS, name)
            .ref;
    Class *main = mirror ? mirror_class(mirror) : NULL;
    // Every run ends with this, so it is done early, for its items to lie among those that every run reads.
    call_static(boot_class("java/lang/Shutdown"), "shutdown", "()V");
    call_static(main, "main", "([Ljava/lang/String;)V", (Handle)NULL);
    return !exception_pending();
}

void training_finish(void) {
    if (cache_is_training()) _exit(0);
    if (!cache_is_rehearsing()) return;
    thread_become_running();
    if (!run_program()) fail();
    queue_await_idle();
    boot_stop();
    _exit(0);
}
