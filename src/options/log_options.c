// Reads the four parts of an -Xlog option.
#include "src/options/log_options.h"

#include "base/log_file.h"
#include "base/vm_log.h"
#include "src/options/flag_table.h"

#include <stdlib.h>
#include <string.h>

#define ALL_TOPICS ((1U << LOG_TOPIC_COUNT) - 1)

static bool is(const char *word, const char *wanted) {
    return strcasecmp(word, wanted) == 0;
}

static bool refuse(Text *error, const char *what, const char *word) {
    text_printf(error, "Invalid %s '%s'.", what, word);
    return false;
}

// Cuts off the text before the next colon that is outside quotes. A part that is left out is empty.
static char *take_part(char **rest) {
    char *part = *rest, *end = part;
    for (bool is_quoted = false; *end && (is_quoted || *end != ':'); end++) is_quoted ^= *end == '"';
    *rest = end + (*end == ':');
    *end = '\0';
    return part;
}

// How many of the topic's tags the list names, or -1 if it names any other.
static int count_tags(LogTopic topic, const char *list) {
    AUTO_FREE char *copy = memory_copy_string(list);
    SCOPED_TEXT(own);
    text_printf(&own, ",%s,", vm_log_tags(topic));
    int count = 0;
    for (char *rest = copy, *tag; (tag = strsep(&rest, "+")); count++) {
        SCOPED_TEXT(wanted);
        text_printf(&wanted, ",%s,", tag);
        if (!strcasestr(text_string(&own), text_string(&wanted))) return -1;
    }
    return count;
}

// The topics of a list such as "class+load". After a star, they may have further tags.
static unsigned find_topics(char *list) {
    char *star = strchr(list, '*');
    if (star) *star = '\0';
    if (is(list, "all")) return ALL_TOPICS;
    unsigned topics = 0;
    for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++) {
        const int named = count_tags(topic, list), all = strchr(vm_log_tags(topic), ',') ? 2 : 1;
        if (named == all || (star && named > 0)) topics |= 1U << topic;
    }
    return topics;
}

// Every line is at the level info.
static bool select_topics(LogOutput *output, const char *selection, Text *unserved, Text *error) {
    AUTO_FREE char *copy = memory_copy_string(selection);
    char *level = copy, *tags = strsep(&level, "=");
    const bool is_on = !level || is(level, "info") || is(level, "debug") || is(level, "trace");
    if (!is_on && !is(level, "warning") && !is(level, "error") && !is(level, "off"))
        return refuse(error, "level", level);
    const unsigned topics = find_topics(tags);
    output->topics = is_on ? output->topics | topics : output->topics & ~topics;
    if (is_on && !topics) text_printf(unserved, "%s%s", unserved->length ? "," : "", selection);
    return true;
}

// NULL if it is none.
static LogOutput *find_output(char *name) {
    if (!*name || is(name, "stdout") || is(name, "#0")) return &vm_log_stdout;
    if (is(name, "stderr") || is(name, "#1")) return &vm_log_stderr;
    if (strncmp(name, "file=", strlen("file=")) == 0) name += strlen("file=");
    const size_t length = strlen(name);
    if (length >= 2 && name[0] == '"' && name[length - 1] == '"') {
        name[length - 1] = '\0';
        name++;
    }
    return *name ? vm_log_to_file(name) : NULL;
}

static bool add_decorator(LogOutput *output, const char *word) {
    static const char *const spellings[DECORATOR_COUNT][2] = {
#define X(name, in_full, in_short) {in_full, in_short},
        LOG_DECORATORS(X)
#undef X
    };
    for (LogDecorator decorator = 0; decorator < DECORATOR_COUNT; decorator++) {
        if (!is(word, spellings[decorator][0]) && !is(word, spellings[decorator][1])) continue;
        output->decorators |= 1U << decorator;
        return true;
    }
    return is(word, "none");
}

static bool set_decorators(LogOutput *output, char *list, Text *error) {
    output->decorators = *list ? 0 : USUAL_DECORATORS;
    for (const char *word; (word = strsep(&list, ","));)
        if (*word && !add_decorator(output, word)) return refuse(error, "decorator", word);
    return true;
}

static bool read_setting(const char *setting, const char *key, size_t *value) {
    return strncmp(setting, key, strlen(key)) == 0 && flag_parse_size(setting + strlen(key), value);
}

static bool apply_setting(LogFile *file, const char *setting) {
    // No message has several lines.
    if (!*setting || is(setting, "foldmultilines=true") || is(setting, "foldmultilines=false")) return true;
    return read_setting(setting, "filesize=", &file->limit) ||
           (read_setting(setting, "filecount=", &file->old_count) && file->old_count <= MOST_OLD_LOG_FILES);
}

bool log_options_apply(const char *parts, Text *unserved, Text *error) {
    AUTO_FREE char *copy = memory_copy_string(parts);
    char *rest = copy, *selections = take_part(&rest);
    if (is(selections, "async")) return true;
    if (is(selections, "disable")) {
        LOG_OUTPUT_EACH(output) output->topics = 0;
        return true;
    }
    char *name = take_part(&rest);
    LogOutput *output = find_output(name);
    if (!output) return refuse(error, "output", name);
    if (!*selections) output->topics = ALL_TOPICS;
    for (const char *selection; (selection = strsep(&selections, ","));)
        if (*selection && !select_topics(output, selection, unserved, error)) return false;
    if (!set_decorators(output, take_part(&rest), error)) return false;
    LogFile unused = {0}; // A standard stream takes the same settings, to no effect.
    for (const char *setting; (setting = strsep(&rest, ","));)
        if (!apply_setting(output->file ?: &unused, setting)) return refuse(error, "output option", setting);
    return true;
}

bool log_options_finish(const char *gc_file, Text *error) {
    if (gc_file) {
        AUTO_FREE char *name = memory_copy_string(gc_file);
        LogOutput *output = find_output(name);
        if (!output) return refuse(error, "log file", gc_file);
        output->topics |= 1U << LOG_GC;
    } else if (flags.PrintGC) {
        vm_log_stdout.topics |= 1U << LOG_GC;
    }
    if (flags.TraceClassLoading) vm_log_stdout.topics |= LOG_CLASSES;
    return vm_log_open_files(error);
}
