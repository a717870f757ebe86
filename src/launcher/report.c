// `kiln --report`: has libjvm.so make the page from a saved event log, with no VM.
#include "src/report/report.h"
#include "base/text.h"
#include "src/launcher/launcher.h"

#include <dlfcn.h>

void launcher_report(const char *vm_folder, int count, char **arguments) {
    if (count < 2)
        launcher_fail("--report takes an event log, the page to write, and any folders or archives of source.");
    SCOPED_TEXT(path);
    text_printf(&path, "%s/libjvm.so", vm_folder);
    void *library = dlopen(text_string(&path), RTLD_LAZY);
    ReportFromLog *make = library ? (ReportFromLog *)dlsym(library, "kiln_report_from_log") : NULL;
    if (!make) launcher_fail("Cannot load the VM: %s", dlerror());
    SCOPED_TEXT(sources);
    for (int i = 2; i < count; i++) text_printf(&sources, "%s%s", i > 2 ? ":" : "", arguments[i]);
    const char *problem = make(arguments[0], arguments[1], sources.bytes);
    if (problem) launcher_fail("%s", problem);
}
