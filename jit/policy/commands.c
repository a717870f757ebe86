// Parses compile commands, and matches methods against their patterns.
//
// A command is "verb,pattern". The pattern is "java.lang.String::indexOf", "java/lang/String.indexOf" or
// "java/lang/String,indexOf", then optionally the start of a descriptor. A space may stand for a comma. The class
// and the method may each start or end with "*".
#include "jit/policy/commands.h"

#include "base/flags.h"
#include "base/host.h"
#include "runtime/bytecode/bytecode.h"

#include <string.h>
#include <strings.h>

#define SEPARATORS ", \t"

typedef enum {
    VERB_COMPILE_ONLY,
    VERB_EXCLUDE,
    VERB_DONT_INLINE,
    VERB_INLINE,
    VERB_PRINT,
    VERB_BLACKHOLE,
    VERB_QUIET,
    VERB_IGNORED,
} Verb;

static const struct {
    const char *name;
    Verb verb;
} verbs[] = {
    {"compileonly", VERB_COMPILE_ONLY},
    {"exclude", VERB_EXCLUDE},
    {"dontinline", VERB_DONT_INLINE},
    {"inline", VERB_INLINE},
    {"print", VERB_PRINT},
    {"blackhole", VERB_BLACKHOLE},
    {"quiet", VERB_QUIET},
    // These only steer HotSpot's diagnostics and its own compilers.
    {"log", VERB_IGNORED},
    {"break", VERB_IGNORED},
    {"option", VERB_IGNORED},
    {"memlimit", VERB_IGNORED},
    {"memstat", VERB_IGNORED},
};

typedef struct {
    const char *text; // Without the stars.
    size_t length;
    bool any_start, any_end;
} NamePattern;

typedef struct {
    Verb verb;
    NamePattern klass, method, descriptor;
} Command;

static VEC(Command) commands;
static char *command_texts; // What the patterns point into.
static bool has_compile_only, is_quiet;
static Text echo;

static bool parse_name(NamePattern *pattern, const char *start, const char *end) {
    if (start == end) return false;
    pattern->any_start = *start == '*';
    pattern->any_end = end[-1] == '*';
    pattern->text = start + pattern->any_start;
    if (end > pattern->text) end -= pattern->any_end;
    pattern->length = end - pattern->text;
    return !memchr(pattern->text, '*', pattern->length);
}

// Where the class's name ends, in a pattern whose descriptor has been cut off.
static char *class_end(char *pattern) {
    return strstr(pattern, "::") ?: strpbrk(pattern, SEPARATORS) ?: strrchr(pattern, '.');
}

static bool parse_pattern(Command *command, char *pattern) {
    char *descriptor = strchrnul(pattern, '('), *names_end = descriptor;
    command->descriptor = (NamePattern){descriptor, strcspn(descriptor, SEPARATORS "*"), .any_end = true};
    while (names_end > pattern && strchr(SEPARATORS, names_end[-1])) names_end--;
    char after_names = *names_end;
    *names_end = '\0';
    char *end = class_end(pattern);
    *names_end = after_names;
    if (!end) return false;
    const char *method = end + strspn(end, ":." SEPARATORS);
    for (char *each = pattern; *each; each++)
        if (*each == '.') *each = '/';
    return parse_name(&command->klass, pattern, end) && parse_name(&command->method, method, names_end);
}

// Returns NULL, or what is wrong. Parsing changes `line`, so `original` is the text to show.
static const char *parse_command(char *line, const char *original) {
    const int whole_length = (int)strlen(line);
    line += strspn(line, SEPARATORS);
    size_t length = strcspn(line, SEPARATORS);
    size_t row = 0;
    while (row < COUNT_OF(verbs) &&
           (strlen(verbs[row].name) != length || strncasecmp(line, verbs[row].name, length) != 0))
        row++;
    if (row == COUNT_OF(verbs)) {
        if (flags.IgnoreUnrecognizedVMOptions) return NULL;
        return "expected compileonly, exclude, inline, dontinline, print, blackhole or quiet";
    }
    Command command = {verbs[row].verb};
    is_quiet |= command.verb == VERB_QUIET;
    text_printf(&echo, "CompileCommand: %.*s%s\n", whole_length, original,
                command.verb == VERB_IGNORED ? " (has no effect)" : "");
    if (command.verb >= VERB_QUIET) return NULL;
    if (!parse_pattern(&command, line + length + strspn(line + length, SEPARATORS)))
        return "expected a pattern such as java.lang.String::index*";
    has_compile_only |= command.verb == VERB_COMPILE_ONLY;
    vec_push(&commands, command);
    return NULL;
}

const char *commands_parse(const char *lines) {
    static Text message;
    text_free(&message);
    free(command_texts);
    commands.count = 0;
    has_compile_only = is_quiet = false;
    text_free(&echo);
    char *rest = command_texts = lines ? memory_copy_string(lines) : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *original = lines + (line - command_texts), *problem = parse_command(line, original);
        if (!problem) continue;
        text_printf(&message, "Bad CompileCommand '%.*s': %s", (int)strlen(line), original, problem);
        return text_string(&message);
    }
    // JMH takes this echo, and its absence after "quiet", as the sign that the VM knows blackholes.
    if (echo.length && !is_quiet) error_printf("%s", text_string(&echo));
    return NULL;
}

static bool name_matches(const NamePattern *pattern, const Symbol *name) {
    if (pattern->length > name->length) return false;
    if (pattern->any_start && pattern->any_end) return memmem(name->text, name->length, pattern->text, pattern->length);
    size_t spare = name->length - pattern->length;
    if (spare && !pattern->any_start && !pattern->any_end) return false;
    return memcmp(name->text + (pattern->any_start ? spare : 0), pattern->text, pattern->length) == 0;
}

static bool is_commanded(Verb verb, const Method *method) {
    VEC_EACH (command, &commands) {
        if (command->verb == verb && name_matches(&command->klass, method->holder->name) &&
            name_matches(&command->method, method->name) && name_matches(&command->descriptor, method->descriptor))
            return true;
    }
    return false;
}

bool commands_allow_compiling(const Method *method) {
    return !is_commanded(VERB_EXCLUDE, method) && (!has_compile_only || is_commanded(VERB_COMPILE_ONLY, method));
}

// A blackhole that has a body stays a real call, which computes its arguments too.
bool commands_allow_inlining(const Method *method) {
    if (is_commanded(VERB_BLACKHOLE, method)) return false;
    if (is_commanded(VERB_INLINE, method)) return true;
    return !is_commanded(VERB_DONT_INLINE, method) && !is_commanded(VERB_EXCLUDE, method);
}

bool commands_force_inlining(const Method *method) {
    return is_commanded(VERB_INLINE, method);
}

bool commands_want_assembly(const Method *method) {
    return flags.PrintAssembly || is_commanded(VERB_PRINT, method);
}

bool commands_make_blackhole(const Method *method) {
    const bool is_empty = method->kind == METHOD_BYTECODE && method->code_length == 1 &&
                          method->result_type == T_VOID && method->code[0] == OP_RETURN &&
                          !(method->access & ACC_SYNCHRONIZED);
    return is_empty && is_commanded(VERB_BLACKHOLE, method);
}
