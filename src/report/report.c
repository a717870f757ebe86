// Writes the page, at the end of a run or from a saved log.
#include "src/report/report.h"

#include "base/events.h"
#include "base/flags.h"
#include "base/host.h"
#include "src/report/page.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// What a run that is killed leaves in the file.
static const char placeholder[] =
    "<!doctype html><meta charset=utf-8><title>kiln report</title><p>The report is written when the program ends. This "
    "one is still running, or was killed. To study such a run, give it <code>-XX:+EventLogListings "
    "-XX:EventLog=run.jsonl</code> and then use <code>kiln --report run.jsonl run.html</code>.\n";

static Text page_path;
static int page_file;
// The run's events wait in a file in memory, where they do not count as resident.
static FILE *spool;

// Closes the page. Returns false, with errno set, if any of it is lost.
static bool write_and_close(FILE *page, Bytes log, const char *sources) {
    page_write(page, log, sources);
    bool is_whole = fflush(page) == 0 && !ferror(page);
    return fclose(page) == 0 && is_whole;
}

static void receive(const char *lines, size_t length) {
    // If this fails, the page shows the run as cut short.
    (void)fwrite(lines, 1, length, spool);
}

static void finish(void) {
    MappedFile log;
    (void)fflush(spool);
    // This fails for a pipe, which has no placeholder.
    (void)!ftruncate(page_file, 0);
    FILE *page = mapped_file_of_descriptor(&log, fileno(spool)) ? fdopen(page_file, "w") : NULL;
    if (!page || !write_and_close(page, log, flags.ReportSources))
        error_printf("Warning: cannot write the report %s: %m\n", text_string(&page_path));
    mapped_file_close(&log);
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

void report_start(void) {
    static const EventListener listener = {receive, finish};
    if (!flags.Report) return;
    page_file = events_create_output("Report", flags.Report, &page_path);
    if (flags.EventLog && is_same_file(flags.EventLog, text_string(&page_path)))
        host_fail_to_start("-XX:Report and -XX:EventLog name the same file");
    if (pwrite(page_file, placeholder, strlen(placeholder), 0) < 0 && errno != ESPIPE)
        host_fail_to_start("Cannot write -XX:Report=%s: %m", text_string(&page_path));
    spool = fdopen(memfd_create("kiln events", MFD_CLOEXEC), "w");
    if (!spool) host_fail_to_start("Cannot keep the events for -XX:Report: %m");
    events_listen(&listener);
}

char *kiln_report_from_log(const char *log, const char *page, const char *sources) {
    Text problem = {0};
    CLEANUP(mapped_file_close) MappedFile events;
    if (!mapped_file_open(&events, log)) {
        text_printf(&problem, "Cannot read %s: %s", log, errno == ESPIPE ? "It is not a file" : strerror(errno));
    } else if (page_check_log(events)) {
        text_printf(&problem, "Cannot make a report from %s: %s.", log, page_check_log(events));
    } else if (is_same_file(log, page)) {
        text_printf(&problem, "The report would overwrite the log %s.", log);
    } else {
        FILE *file = fopen(page, "we");
        if (!file || !write_and_close(file, events, sources)) text_printf(&problem, "Cannot write %s: %m", page);
    }
    return problem.bytes;
}
