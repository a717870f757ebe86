// Answers the type checker's questions by loading classes, records them, and replays them.
#include "runtime/verifier/questions.h"

#include "base/counters.h"
#include "base/map.h"
#include "runtime/classes/loader.h"
#include "runtime/classes/resolve.h"
#include "runtime/classes/saved/archive.h"
#include "runtime/objects/handles.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Each is also the number of names that it takes.
typedef enum : uint8_t { ASKS_NOTHING, ASKS_INTERFACE, ASKS_SUBCLASS, ASKS_PROTECTED } Topic;

typedef struct {
    const Symbol *names[ASKS_PROTECTED];
    Topic topic;
    bool is_true;
} Question;

typedef struct {
    Topic topic;
    bool is_true;
} SavedQuestion;

typedef struct {
    VEC(Question) questions;
    Map asked; // By the hash of their names, the position of each plus one.
    SymbolSet names;
} Transcript;

// Of the class that this thread is checking, if that is being saved. Loading a class may start to check another.
static _Thread_local Transcript *transcript;

// No loader can find a hidden class by its name.
static Class *load(Class *from, const Symbol *name) {
    HANDLE_SCOPE;
    if (name == from->name) return from;
    Class *klass = loader_load(from->loader, name);
    return klass && class_check_package_access(from, from->loader, klass) ? klass : NULL;
}

static Answer answer(bool is_true) {
    return is_true ? ANSWER_YES : ANSWER_NO;
}

static Answer is_interface(Class *from, const Symbol *name) {
    const Class *klass = load(from, name);
    return klass ? answer(class_is_interface(klass)) : ANSWER_FAILED;
}

static Answer is_subclass(Class *from, const Symbol *name, const Symbol *super_name) {
    const Class *super = load(from, super_name);
    const Class *klass = super ? load(from, name) : NULL;
    return klass ? answer(class_is_subtype(klass, super)) : ANSWER_FAILED;
}

static Answer is_protected(Class *from, const MemberName *member) {
    const Class *holder = load(from, member->holder);
    if (!holder) return ANSWER_FAILED;
    if (!class_is_subtype(from, holder)) return ANSWER_NO;
    if (member->descriptor->text[0] == '(') {
        const Method *method = class_find_method(holder, member->name, member->descriptor);
        return answer(method && method->access & ACC_PROTECTED && !class_same_package(from, method->holder));
    }
    const Field *field = class_find_field(holder, member->name, member->descriptor);
    return answer(field && field->access & ACC_PROTECTED && !class_same_package(from, field->holder));
}

static Answer look_up(Class *from, Topic topic, const Symbol *const *names) {
    if (topic == ASKS_INTERFACE) return is_interface(from, names[0]);
    if (topic == ASKS_SUBCLASS) return is_subclass(from, names[0], names[1]);
    return is_protected(from, &(MemberName){names[0], names[1], names[2]});
}

// A loader is asked for a name only once, so a question that is repeated does nothing and gets the same answer.
static void note(Question question) {
    MapEntry *entry = map_insert(&transcript->asked, XXH3_64bits((void *)question.names, sizeof question.names) | 1);
    const Question *earlier = entry->value ? &transcript->questions.items[entry->value - 1] : NULL;
    if (earlier && memcmp((const void *)earlier->names, (void *)question.names, sizeof question.names) == 0) return;
    for (int i = 0; i < question.topic; i++)
        symbol_hold(&transcript->names, question.names[i]->text, question.names[i]->length);
    entry->value = vec_push(&transcript->questions, question) + 1;
}

static Answer ask(Class *from, Question question) {
    const Answer result = look_up(from, question.topic, question.names);
    question.is_true = result == ANSWER_YES;
    if (transcript) note(question);
    return result;
}

static Answer ask_interface(Class *from, const Symbol *name) {
    return ask(from, (Question){{name}, ASKS_INTERFACE});
}

static Answer ask_subclass(Class *from, const Symbol *name, const Symbol *super_name) {
    return ask(from, (Question){{name, super_name}, ASKS_SUBCLASS});
}

static Answer ask_protected(Class *from, const MemberName *member) {
    return ask(from, (Question){{member->holder, member->name, member->descriptor}, ASKS_PROTECTED});
}

static uint64_t key_of(const Class *klass) {
    uint64_t ancestry = 0;
    for (const Class *super = klass->super; super; super = super->super)
        ancestry = XXH3_64bits_withSeed(super->name->text, super->name->length, ancestry);
    return archive_key(klass->archive_key, ITEM_VERIFICATION, ancestry);
}

static void save(uint64_t key, const Transcript *finished) {
    if (!archive_begin(key)) return;
    VEC_EACH (question, &finished->questions) {
        archive_put(&(SavedQuestion){question->topic, question->is_true}, sizeof(SavedQuestion));
        for (int i = 0; i < question->topic; i++) archive_put_symbol(question->names[i]);
    }
    archive_put(&(SavedQuestion){ASKS_NOTHING}, sizeof(SavedQuestion));
    archive_end();
}

// Says whether every answer is as it was. It stops at the first that is not, up to which the checker asks the same.
static Answer replay(Class *klass, ItemReader *item) {
    for (const SavedQuestion *saved; (saved = item_take_array(item, SavedQuestion, 1))->topic != ASKS_NOTHING;) {
        const Symbol *names[ASKS_PROTECTED] = {0};
        if (!item_take_symbols(item, names, saved->topic)) return ANSWER_NO;
        const Answer result = look_up(klass, saved->topic, names);
        if (result != answer(saved->is_true)) return result == ANSWER_FAILED ? ANSWER_FAILED : ANSWER_NO;
    }
    COUNT("cache.verifications_replayed");
    return ANSWER_YES;
}

static Verdict check(Class *klass, uint64_t key, Text *message) {
    static const Hierarchy loaded_classes = {ask_interface, ask_subclass, ask_protected};
    Transcript own = {0}, *outer = transcript;
    transcript = key ? &own : NULL;
    const Verdict verdict = type_check_class(klass, &loaded_classes, message);
    transcript = outer;
    if (key && verdict == VERDICT_ACCEPTED) save(key, &own);
    vec_free(&own.questions);
    map_free(&own.asked);
    symbols_release(&own.names);
    return verdict;
}

Verdict questions_check_class(Class *klass, Text *message) {
    if (!klass->archive_key) return check(klass, 0, message);
    const uint64_t key = key_of(klass);
    ItemReader item;
    if (!archive_find(key, &item)) return check(klass, archive_is_growing() ? key : 0, message);
    const Answer is_same = replay(klass, &item);
    if (is_same == ANSWER_NO) return check(klass, 0, message);
    return is_same == ANSWER_YES ? VERDICT_ACCEPTED : VERDICT_UNANSWERED;
}
