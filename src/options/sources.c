// Gathers the options into lists, with the contents of the files that they name.
#include "src/options/sources.h"

#include "base/host.h"
#include "base/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define MAX_FILE_NESTING 8

void string_list_free(StringList *list) {
    VEC_EACH (item, list) free(*item);
    vec_free(list);
}

// Returns the end of the word, or NULL if a quote is left open.
static const char *read_word(const char *text, Text *word) {
    char quote = 0;
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == quote) {
            quote = 0;
        } else if (!quote && (*text == '"' || *text == '\'')) {
            quote = *text;
        } else {
            text_append_bytes(word, text, 1);
        }
    }
    return quote ? NULL : text;
}

// A comment runs from a # that starts a word to the end of its line.
static bool split(const char *text, bool has_comments, StringList *words) {
    while (text && *text) {
        if (isspace((unsigned char)*text)) {
            text++;
        } else if (has_comments && *text == '#') {
            text += strcspn(text, "\r\n");
        } else {
            SCOPED_TEXT(word);
            text = read_word(text, &word);
            vec_push(words, memory_copy_string(text_string(&word)));
        }
    }
    return text != NULL;
}

bool options_split(const char *text, StringList *words) {
    return split(text, false, words);
}

bool sources_read_file(const char *kind, const char *path, Text *contents, Text *error) {
    if (text_file_read(path, contents)) return true;
    if (errno == EILSEQ) {
        text_printf(error, "The %s file '%s' is not plain text. Save it as UTF-8.", kind, path);
    } else {
        text_printf(error, "Could not open %s file '%s'", kind, path);
    }
    return false;
}

typedef struct {
    const char *option, *kind;
    bool has_settings; // Its words are -XX options without that prefix.
} FileKind;

static const FileKind file_kinds[] = {{OPTIONS_FILE, "options"}, {"-XX:Flags=", "flags", true}};

typedef struct {
    OptionSources *sources;
    Text *error;
    int file_depth;
} Gatherer;

static bool add_option(Gatherer *gatherer, const char *option, StringList *list);

static bool add_words(Gatherer *gatherer, const StringList *words, const char *prefix, StringList *list) {
    VEC_EACH (word, words) {
        SCOPED_TEXT(option);
        text_printf(&option, "%s%s", prefix, *word);
        if (!add_option(gatherer, text_string(&option), list)) return false;
    }
    return true;
}

static bool add_file(Gatherer *gatherer, const FileKind *file, const char *path, StringList *list) {
    SCOPED_TEXT(contents);
    CLEANUP(string_list_free) StringList words = {0};
    if (gatherer->file_depth == MAX_FILE_NESTING) {
        text_printf(gatherer->error, "Options file '%s' includes itself", path);
        return false;
    }
    if (!sources_read_file(file->kind, path, &contents, gatherer->error)) return false;
    if (!split(text_string(&contents), true, &words)) {
        text_printf(gatherer->error, "Unmatched quote in %s", path);
        return false;
    }
    gatherer->file_depth++;
    const bool is_added = file->has_settings ? add_words(gatherer, &words, "-XX:", &gatherer->sources->settings)
                                             : add_words(gatherer, &words, "", list);
    gatherer->file_depth--;
    return is_added;
}

static bool add_option(Gatherer *gatherer, const char *option, StringList *list) {
    vec_push(list, memory_copy_string(option));
    for (const FileKind *file = file_kinds; file < file_kinds + COUNT_OF(file_kinds); file++) {
        const size_t length = strlen(file->option);
        if (strncmp(option, file->option, length) == 0) return add_file(gatherer, file, option + length, list);
    }
    return true;
}

static bool add_variable(Gatherer *gatherer, const char *name) {
    const char *value = secure_getenv(name);
    if (!value || !*value) return true;
    error_printf("Picked up %s: %s\n", name, value);
    CLEANUP(string_list_free) StringList words = {0};
    if (options_split(value, &words)) return add_words(gatherer, &words, "", &gatherer->sources->options);
    text_printf(gatherer->error, "Unmatched quote in %s", name);
    return false;
}

static bool add_given(Gatherer *gatherer, const JavaVMInitArgs *given) {
    for (const JavaVMOption *option = given->options; option && option < given->options + given->nOptions; option++) {
        if (strcmp(option->optionString, "exit") == 0) {
            host_hooks.exit = option->extraInfo;
        } else if (strcmp(option->optionString, "abort") == 0) {
            host_hooks.abort = option->extraInfo;
        } else if (strcmp(option->optionString, "vfprintf") == 0) {
            host_hooks.print = option->extraInfo;
        } else if (!add_option(gatherer, option->optionString, &gatherer->sources->options)) {
            return false;
        }
    }
    return true;
}

bool sources_gather(OptionSources *sources, const JavaVMInitArgs *given, Text *error) {
    Gatherer gatherer = {sources, error};
    return add_variable(&gatherer, "JAVA_TOOL_OPTIONS") && add_given(&gatherer, given) &&
           add_variable(&gatherer, "_JAVA_OPTIONS");
}

void sources_free(OptionSources *sources) {
    string_list_free(&sources->settings);
    string_list_free(&sources->options);
}
