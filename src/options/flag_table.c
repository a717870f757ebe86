// The -XX options by name, from base/flags.def.
#include "src/options/flag_table.h"

#include "gc/object.h"
#include "runtime/threads/stack_limits.h"
#include "src/options/hotspot_flags.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

FlagInfo flag_table[] = {
#define FLAG(kind, name, initial, meaning) {#name, meaning, (void *)&flags.name, FLAG_##kind, FLAG_ROLE},
#include "base/flags.def"
#undef FLAG
};

const size_t flag_count = COUNT_OF(flag_table);

#define FIXED(kind, name, value) {#name, "HotSpot's option, which is fixed in kiln", &(Flag_##kind){value}, FLAG_##kind}

// Libraries ask for these to estimate the sizes of objects, and launchers to choose further options.
static const FlagInfo fixed_flags[] = {
    FIXED(BOOL, UseCompressedOops, true),
    FIXED(BOOL, UseCompressedClassPointers, true),
    FIXED(INT, ObjectAlignmentInBytes, OBJECT_ALIGNMENT),
    FIXED(BOOL, UseSerialGC, false),
    FIXED(BOOL, UseParallelGC, false),
    FIXED(BOOL, UseG1GC, false),
    FIXED(BOOL, UseZGC, false),
    FIXED(BOOL, UseShenandoahGC, false),
    FIXED(SIZE, G1HeapRegionSize, 0),
    FIXED(INT, G1ReservePercent, 0),
    FIXED(INT, InitiatingHeapOccupancyPercent, 0),
    FIXED(SIZE, MinHeapSize, 0),
    FIXED(BOOL, UseJVMCICompiler, false),
    FIXED(BOOL, HeapDumpOnOutOfMemoryError, false),
    FIXED(TEXT, HeapDumpPath, ""),
    FIXED(TEXT, OnError, ""),
};

const size_t flag_reported_count = COUNT_OF(flag_table) + COUNT_OF(fixed_flags);

const FlagInfo *flag_reported_at(size_t index) {
    return index < flag_count ? &flag_table[index] : &fixed_flags[index - flag_count];
}

typedef struct {
    const int64_t *value;
    int64_t lowest, highest;
    int64_t multiple; // Zero if any value will do.
} Range;

static const Range ranges[] = {
    {&flags.ActiveProcessorCount, -1, INT32_MAX},
    {&flags.MaxTenuringThreshold, 0, 16},
    {&flags.SurvivorRatio, 1, INT32_MAX},
    {&flags.ThreadStackSize, 0, GIB / KIB},
    {&flags.ScavengeALotInterval, 1, INT32_MAX},
    {&flags.DeoptimizeALotInterval, 1, INT32_MAX},
    {&flags.MaxJavaStackTraceDepth, 0, INT32_MAX / 2},
    {&flags.ContendedPaddingWidth, 0, 8 * KIB, 8},
    {&flags.StackReservedPages, 0, MOST_RESERVED_PAGES},
    {&flags.TieredStopAtLevel, 0, 4},
    {&flags.PollsPerSample, 1, INT32_MAX},
};

static bool is_named(const char *full, const char *name, size_t length) {
    return strncmp(full, name, length) == 0 && full[length] == '\0';
}

FlagInfo *flag_find(const char *name, size_t length) {
    for (size_t i = 0; i < flag_count; i++)
        if (is_named(flag_table[i].name, name, length)) return &flag_table[i];
    return NULL;
}

bool flag_parse_size(const char *text, size_t *size) {
    if (!isdigit((unsigned char)*text)) return false;
    char *end = NULL;
    errno = 0;
    size_t number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno != 0) return false;
    size_t unit = 1;
    if (*end) {
        static const char units[] = "kmgt";
        const char *letter = strchr(units, tolower((unsigned char)*end));
        if (!letter || end[1]) return false;
        unit = KIB << (10 * (letter - units));
    }
    return !__builtin_mul_overflow(number, unit, size);
}

static Range range_of(const FlagInfo *flag) {
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (ranges[i].value == flag->value) return ranges[i];
    return (Range){flag->value, 0, INT32_MAX};
}

static bool set_int(FlagInfo *flag, const char *text, Text *error) {
    bool is_negative = *text == '-';
    size_t magnitude = 0;
    if (!flag_parse_size(text + is_negative, &magnitude) || magnitude > INT64_MAX) return false;
    int64_t value = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    Range range = range_of(flag);
    if (value < range.lowest || value > range.highest) {
        text_printf(error, "%s=%" PRId64 " is outside the allowed range [ %" PRId64 " ... %" PRId64 " ]\n", flag->name,
                    value, range.lowest, range.highest);
        return false;
    }
    if (range.multiple && value % range.multiple != 0) {
        text_printf(error, "%s (%" PRId64 ") must be a multiple of %" PRId64 "\n", flag->name, value, range.multiple);
        return false;
    }
    *(Flag_INT *)flag->value = value;
    return true;
}

static bool set_percent(FlagInfo *flag, const char *text, Text *error) {
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end) return false;
    if (value >= 0 && value <= 100) {
        *(Flag_PERCENT *)flag->value = value;
        return true;
    }
    text_printf(error, "%s=%s is outside the allowed range [ 0 ... 100 ]\n", flag->name, text);
    return false;
}

// The last of these options wins. The values of any other text are joined.
static bool takes_one_value(const FlagInfo *flag) {
    static const Flag_TEXT *const values[] = {&flags.EventLog, &flags.LLVMPipeline, &flags.Report, &flags.ReportSources,
                                              &flags.SaveLLVMCompiles};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (values[i] == flag->value) return true;
    return false;
}

static void add_text(FlagInfo *flag, const char *text) {
    Flag_TEXT *value = flag->value;
    SCOPED_TEXT(joined);
    if (flag->is_set && !takes_one_value(flag)) text_printf(&joined, "%s\n", *value);
    text_append(&joined, text);
    if (flag->is_set) free((void *)*value);
    *value = memory_copy_string(text_string(&joined));
}

static bool set_value(FlagInfo *flag, const char *text, Text *error) {
    if (flag->kind == FLAG_INT) return set_int(flag, text, error);
    if (flag->kind == FLAG_SIZE) return flag_parse_size(text, flag->value);
    if (flag->kind == FLAG_PERCENT) return set_percent(flag, text, error);
    add_text(flag, text);
    return true;
}

static void append_suggestion(Text *error, const char *name, size_t length) {
    Spelling spelling = {name, length};
    for (size_t i = 0; i < flag_count; i++)
        spelling_consider(&spelling, flag_table[i].name, strlen(flag_table[i].name));
    hotspot_flags_suggest(&spelling);
    if (!spelling.nearest) return;
    const int size = (int)strcspn(spelling.nearest, " ");
    const FlagInfo *flag = flag_find(spelling.nearest, size);
    const bool is_switch = flag ? flag->kind == FLAG_BOOL : !name[length];
    text_printf(error, "\nDid you mean '%s%.*s%s'?", is_switch ? "(+/-)" : "", size, spelling.nearest,
                is_switch ? "" : "=<value>");
}

// For a name that is not one of kiln's flags.
static FlagResult apply_foreign(const char *setting, const char *name, size_t length, Text *error) {
    const HotSpotFlags *group = hotspot_flags_find(name, strcspn(name, "=:"));
    if (!group) {
        text_printf(error, "Unrecognized VM option '%s'", name);
        append_suggestion(error, name, length);
        return FLAG_UNKNOWN;
    }
    // What is switched off is not missed.
    if (group->treatment == TREAT_AS_TUNING || *setting == '-') return FLAG_ACCEPTED;
    if (group->treatment == TREAT_WITH_WARNING) {
        text_append(error, group->subject);
        return FLAG_IGNORED;
    }
    text_printf(error, "Cannot use -XX:%s: %s.", setting, group->subject);
    return FLAG_MALFORMED;
}

FlagResult flag_apply(const char *setting, Text *error) {
    bool has_sign = *setting == '+' || *setting == '-';
    const char *name = setting + has_sign;
    size_t length = strcspn(name, "=");
    FlagInfo *flag = flag_find(name, length);
    if (!flag) return apply_foreign(setting, name, length, error);
    if (has_sign != (flag->kind == FLAG_BOOL)) {
        text_printf(error, "%s VM option '%s'", has_sign ? "Unexpected +/- setting in" : "Missing +/- setting for",
                    name);
        return FLAG_MALFORMED;
    }
    bool has_value = name[length] == '=';
    if (has_sign == has_value || (has_value && !set_value(flag, name + length + 1, error))) {
        text_printf(error, "Improperly specified VM option '%s'", name);
        return FLAG_MALFORMED;
    }
    if (has_sign) *(Flag_BOOL *)flag->value = *setting == '+';
    flag->is_set = true;
    return FLAG_ACCEPTED;
}

static void append_value(Text *text, const FlagInfo *flag) {
    switch (flag->kind) {
    case FLAG_BOOL: text_append(text, *(Flag_BOOL *)flag->value ? "true" : "false"); break;
    case FLAG_INT: text_printf(text, "%" PRId64, *(Flag_INT *)flag->value); break;
    case FLAG_SIZE: text_printf(text, "%zu", *(Flag_SIZE *)flag->value); break;
    case FLAG_PERCENT: text_printf(text, "%g", *(Flag_PERCENT *)flag->value); break;
    case FLAG_TEXT:
        // The values of a repeated option stay on one line.
        for (const char *at = *(Flag_TEXT *)flag->value; at && *at; at++)
            text_append_bytes(text, *at == '\n' ? ";" : at, 1);
        break;
    }
}

void flags_print(void) {
    static const char *const types[] = {[FLAG_BOOL] = "bool",
                                        [FLAG_INT] = "intx",
                                        [FLAG_SIZE] = "size_t",
                                        [FLAG_PERCENT] = "double",
                                        [FLAG_TEXT] = "ccstr"};
    log_printf("[Global flags]\n");
    for (size_t i = 0; i < flag_reported_count; i++) {
        const FlagInfo *flag = flag_reported_at(i);
        SCOPED_TEXT(value);
        append_value(&value, flag);
        log_printf("%6s %-34s = %-11s {%s} {%s}\n", types[flag->kind], flag->name, text_string(&value), flag->meaning,
                   flag->is_set ? "command line" : "default");
    }
    hotspot_flags_print();
}

void flags_print_command_line(void) {
    SCOPED_TEXT(line);
    for (const FlagInfo *flag = flag_table; flag < flag_table + flag_count; flag++) {
        if (!flag->is_set && flag->value != &flags.InitialHeapSize && flag->value != &flags.MaxHeapSize) continue;
        if (flag->kind == FLAG_BOOL) {
            text_printf(&line, "-XX:%c%s ", *(Flag_BOOL *)flag->value ? '+' : '-', flag->name);
            continue;
        }
        text_printf(&line, "-XX:%s=", flag->name);
        append_value(&line, flag);
        text_append(&line, " ");
    }
    log_printf("%s\n", text_string(&line));
}
