// The report: one page that shows a run. docs/report.md describes it, and page/ holds its script and style.
#pragma once

#include "base/common.h"

// Creates the file that -XX:Report names, if any, and arranges for the page to be written at exit. It must be called
// before events_open.
void report_start(void);

// `kiln --report`, which finds this function by name. `sources` is as -XX:ReportSources, or NULL. Returns NULL, or a
// message for the caller to free.
typedef char *ReportFromLog(const char *log, const char *page, const char *sources);
__attribute__((visibility("default"))) ReportFromLog kiln_report_from_log;
