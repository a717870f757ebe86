// Writes a method's `bytecode` event: its instructions as text, each with its profile.
#include "runtime/bytecode/bytecode.h"

#include "jit/observe/observation.h"
#include "runtime/classfile/descriptor.h"

#include <pthread.h>

#define MAX_SHOWN_STRING 60

static void append_string(Text *text, const Symbol *string) {
    size_t length = MIN(string->length, MAX_SHOWN_STRING);
    while ((string->text[length] & 0xc0) == 0x80) length++;
    text_printf(text, "\"%.*s%s\"", (int)length, string->text, length < string->length ? "..." : "");
}

static void append_pool_entry(Text *text, const Pool *pool, uint32_t index) {
    const PoolEntry *entry = &pool->entries[index];
    switch (pool->tags[index]) {
    case POOL_INTEGER: text_printf(text, "%d", entry->number.i); break;
    case POOL_FLOAT: text_printf(text, "%.9gf", (double)entry->number.f); break;
    case POOL_LONG: text_printf(text, "%ldL", entry->number.j); break;
    case POOL_DOUBLE: text_printf(text, "%.17g", entry->number.d); break;
    case POOL_STRING: append_string(text, pool_symbol(pool, index)); break;
    case POOL_CLASS: descriptor_append_dotted(text, pool_symbol(pool, index)); break;
    case POOL_METHOD_TYPE: text_append(text, pool_symbol(pool, index)->text); break;
    case POOL_METHOD_HANDLE: append_pool_entry(text, pool, entry->second); break;
    case POOL_FIELD:
    case POOL_METHOD:
    case POOL_INTERFACE_METHOD:
        descriptor_append_dotted(text, pool_symbol(pool, entry->first));
        text_append(text, ".");
        __attribute__((fallthrough));
    default: {
        const char *descriptor = pool_member_descriptor(pool, index)->text;
        text_printf(text, "%s%s%s", pool_member_name(pool, index)->text, *descriptor == '(' ? "" : ":", descriptor);
    }
    }
}

static void append_cases(Text *text, const Instruction *instruction) {
    for (int i = 0; i < instruction->value; i++) {
        const SwitchCase one = bytecode_switch_case(instruction, i);
        text_printf(text, " %d: %d,", one.key, one.target);
    }
    text_printf(text, " default: %d", instruction->target);
}

static void append_instruction(Text *text, const Method *method, const Instruction *instruction) {
    const uint8_t *code = method->code + instruction->bci;
    const Opcode opcode = code[0] == OP_WIDE ? code[1] : code[0];
    text_append(text, opcode_name(opcode));
    switch (opcode_info[opcode].format) {
    case FORMAT_LOCAL: text_printf(text, " %d", instruction->index); break;
    case FORMAT_BYTE:
    case FORMAT_SHORT:
        if (opcode == OP_NEWARRAY) {
            text_printf(text, " %s", type_name((BasicType)instruction->value));
        } else {
            text_printf(text, " %d", instruction->value);
        }
        break;
    case FORMAT_INCREMENT: text_printf(text, " %d, %d", instruction->index, instruction->value); break;
    case FORMAT_BRANCH:
    case FORMAT_FAR_BRANCH: text_printf(text, " %d", instruction->target); break;
    case FORMAT_TABLE:
    case FORMAT_LOOKUP: append_cases(text, instruction); break;
    case FORMAT_POOL_BYTE:
    case FORMAT_POOL:
    case FORMAT_POOL_PADDED:
    case FORMAT_DIMENSIONS:
        text_append(text, " ");
        append_pool_entry(text, &method->holder->pool, instruction->index);
        if (opcode == OP_MULTIANEWARRAY) text_printf(text, ", %d", instruction->value);
        break;
    default: break;
    }
}

static void add_types(Text *json, const Method *method, int bci) {
    const TypeProfile types = profile_types(method, bci);
    if (!types.class_count) return;
    json_open_list(json, "types");
    for (int i = 0; i < types.class_count; i++) {
        json_open_object(json, NULL);
        places_add_class(json, "class", types.classes[i]);
        json_integer(json, "count", types.counts[i]);
        json_close_object(json);
    }
    json_close_list(json);
    if (types.others) json_integer(json, "other_types", types.others);
}

static void add_traps(Text *json, const Method *method, int bci) {
    bool has_any = false;
    for (TrapReason reason = 0; reason < TRAP_REASON_COUNT; reason++) {
        if (!profile_has_trapped(method, bci, reason)) continue;
        if (!has_any) json_open_list(json, "traps");
        has_any = true;
        json_string(json, NULL, trap_reason_text(reason));
    }
    if (has_any) json_close_list(json);
}

static void add_profile(Text *json, const Method *method, const Instruction *instruction) {
    const Opcode opcode = instruction->opcode;
    const int bci = instruction->bci;
    if (opcode_is_switch(opcode)) {
        json_open_list(json, "cases");
        for (int i = 0; i <= instruction->value; i++) json_integer(json, NULL, profile_switch_count(method, bci, i));
        json_close_list(json);
    } else if (opcode_is_branch(opcode) && opcode_falls_through(opcode)) {
        const BranchProfile counts = profile_branch(method, bci);
        json_integer(json, "taken", counts.taken);
        json_integer(json, "not_taken", counts.not_taken);
    } else if (opcode_is_invoke(opcode)) {
        json_integer(json, "count", profile_call_count(method, bci));
        if (opcode == OP_INVOKEVIRTUAL || opcode == OP_INVOKEINTERFACE) add_types(json, method, bci);
    } else if (opcode == OP_CHECKCAST || opcode == OP_INSTANCEOF || opcode == OP_AASTORE) {
        add_types(json, method, bci);
        json_flag(json, "saw_null", profile_saw_null(method, bci));
    }
    json_flag(json, "saw_exception", opcode_can_throw(opcode) && profile_saw_exception(method, bci));
    add_traps(json, method, bci);
}

static void add_event(Text *json, const Method *method, uint32_t id) {
    event_open(json, "bytecode");
    json_integer(json, "method", id);
    json_integer(json, "calls", method->calls);
    json_integer(json, "loop_trips", method->loop_trips);
    json_open_list(json, "code");
    SCOPED_TEXT(text);
    for (int bci = 0; bci < (int)method->code_length;) {
        const Instruction instruction = bytecode_decode(method, bci);
        text.length = 0;
        append_instruction(&text, method, &instruction);
        json_open_object(json, NULL);
        json_integer(json, "bci", bci);
        places_add_line(json, "line", method, bci);
        json_bytes(json, "text", text.bytes, text.length);
        add_profile(json, method, &instruction);
        json_close_object(json);
        bci += instruction.length;
    }
    json_close_list(json);
    event_close(json);
}

size_t bytecode_submit_events(const Compilation *compilation) {
    // It is held until they are submitted, so that another thread's listing cannot come first.
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Map written; // A set of methods' numbers.
    SCOPED_TEXT(json);
    pthread_mutex_lock(&mutex);
    VEC_EACH (copy, &compilation->observation->copies) {
        const uint32_t id = places_method_id(copy->method);
        if (!map_insert(&written, id)->value++ || !copy->call) add_event(&json, copy->method, id);
    }
    const size_t size = json.length;
    events_submit(&json);
    pthread_mutex_unlock(&mutex);
    return size;
}
