// Builds the message of a NullPointerException from the bytecode that raised it.
//
// A simulation of the operand stack finds which instruction pushed each slot. The null operand is then spelled as an
// expression, by following those instructions backwards. Programs compare these messages, so the simulation is exactly
// as precise as the reference implementation's: it sweeps the code in order until it reaches the failing instruction,
// it forgets stores to parameters on entering a handler, and it does not return from subroutines.
#include "runtime/bytecode/null_message.h"

#include "base/arena.h"
#include "runtime/bytecode/bytecode.h"
#include "runtime/classes/class.h"
#include "runtime/classfile/descriptor.h"

#include <string.h>

enum {
    UNKNOWN_SOURCE = UINT16_MAX,
    TRACKED_LOCALS = 64, // Higher ones count as written.
    MAX_DETAIL = 5,      // Steps in a chain such as a.b[0].c.
    // These three bound the work on contrived code.
    MAX_SIMULATED_SLOTS = 1000000,
    MAX_INDEX_NESTING = 100,
    MAX_MESSAGE_LENGTH = 65535,
};

// What is known before an instruction.
typedef struct {
    uint64_t written_locals;
    int depth;
    uint16_t sources[]; // For each slot of the operand stack, the bci that pushed it.
} Origins;

typedef struct {
    const Method *method;
    Text *text;
    Arena *arena;
    Origins **before; // By bci; NULL where the simulation has not been.
    Origins *current;
    int slot_count;
    bool has_progressed;
} Tracer;

static size_t origins_size(int depth) {
    return sizeof(Origins) + depth * sizeof(uint16_t);
}

static void flow(Tracer *tracer, int bci) {
    const Origins *current = tracer->current;
    Origins *known = tracer->before[bci];
    if (known) {
        known->written_locals |= current->written_locals;
        for (int i = 0; i < MIN(known->depth, current->depth); i++)
            if (known->sources[i] != current->sources[i]) known->sources[i] = UNKNOWN_SOURCE;
    } else if (tracer->slot_count <= MAX_SIMULATED_SLOTS) {
        size_t size = origins_size(current->depth);
        tracer->before[bci] = memcpy(arena_allocate(tracer->arena, size), current, size);
        tracer->slot_count += current->depth;
        tracer->has_progressed = true;
    }
}

static void simulate(Tracer *tracer, const Instruction *instruction) {
    Origins *origins = tracer->current;
    const Origins *before = tracer->before[instruction->bci];
    memcpy(origins, before, origins_size(before->depth));
    if (opcode_has(instruction->opcode, TRAIT_SHUFFLES)) {
        origins->depth += bytecode_shuffle(instruction->opcode, origins->sources + origins->depth);
    } else if (instruction->opcode != OP_CHECKCAST) {
        StackEffect effect = bytecode_stack_effect(tracer->method, instruction);
        origins->depth -= effect.popped;
        for (int i = 0; i < type_slots(effect.pushed); i++) origins->sources[origins->depth++] = instruction->bci;
        if (opcode_has(instruction->opcode, TRAIT_STORES) && instruction->index < TRACKED_LOCALS)
            origins->written_locals |= ((1ULL << effect.popped) - 1) << instruction->index;
    }
    for (int i = 0; i < bytecode_target_count(instruction); i++) flow(tracer, bytecode_target(instruction, i));
    if (opcode_falls_through(instruction->opcode)) flow(tracer, instruction->bci + instruction->length);
}

static void trace(Tracer *tracer, int goal) {
    const Method *method = tracer->method;
    tracer->before = arena_array(tracer->arena, Origins *, method->code_length + 1);
    tracer->current = arena_allocate(tracer->arena, origins_size(method->max_stack + 1));
    flow(tracer, 0);
    tracer->current->sources[tracer->current->depth++] = UNKNOWN_SOURCE;
    for (int i = 0; i < method->handler_count; i++) flow(tracer, method->handlers[i].handler);
    while (tracer->has_progressed) {
        tracer->has_progressed = false;
        for (int bci = 0; bci < (int)method->code_length;) {
            if (bci == goal && tracer->before[bci]) return;
            Instruction instruction = bytecode_decode(method, bci);
            if (tracer->before[bci]) simulate(tracer, &instruction);
            bci += instruction.length;
        }
    }
}

// Names.

static bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static void append_holder(Text *text, const Pool *pool, int index) {
    const Symbol *name = pool_symbol(pool, pool->entries[index].first);
    if (name == SYMBOL("java/lang/Object") || name == SYMBOL("java/lang/String"))
        text_append(text, name->text + strlen("java/lang/"));
    else
        descriptor_append_dotted(text, name);
}

// Among parameters, every name that starts as Object's or String's does loses its package.
static void append_parameter(Text *text, const char *descriptor) {
    SCOPED_TEXT(type);
    descriptor_append_type(&type, descriptor);
    const char *name = text_string(&type);
    bool is_abbreviated = starts_with(name, "java.lang.Object") || starts_with(name, "java.lang.String");
    text_append(text, is_abbreviated ? name + strlen("java.lang.") : name);
}

static void append_method(Text *text, const Pool *pool, int index) {
    append_holder(text, pool, index);
    text_printf(text, ".%s(", pool_member_name(pool, index)->text);
    const char *first = pool_member_descriptor(pool, index)->text + 1;
    for (const char *parameter = first; *parameter != ')'; parameter = descriptor_skip(parameter)) {
        if (parameter != first) text_append(text, ", ");
        append_parameter(text, parameter);
    }
    text_append(text, ")");
}

static const Symbol *declared_local_name(const Method *method, const Instruction *load) {
    enum { START = 0, LENGTH = 2, NAME = 4, SLOT = 8, ENTRY_SIZE = 10 };
    const Pool *pool = &method->holder->pool;
    Attribute table = attribute_find(method->holder, method->code_attributes, SYMBOL("LocalVariableTable"));
    for (uint32_t offset = 2; offset + ENTRY_SIZE <= table.length; offset += ENTRY_SIZE) {
        const uint8_t *entry = table.bytes + offset;
        int start = read_u16(entry + START), end = start + read_u16(entry + LENGTH);
        if (read_u16(entry + SLOT) != load->index || load->bci < start || load->bci > end) continue;
        uint32_t name = read_u16(entry + NAME);
        if (name < pool->count && pool->tags[name] == POOL_UTF8) return pool_symbol(pool, name);
    }
    return NULL;
}

static void append_local(const Tracer *tracer, const Instruction *load, uint64_t written_locals) {
    const Method *method = tracer->method;
    const Symbol *name = declared_local_name(method, load);
    int slot = load->index;
    if (name) {
        text_append(tracer->text, name->text);
    } else if (slot >= method->argument_slots || slot >= TRACKED_LOCALS || written_locals >> slot & 1) {
        text_printf(tracer->text, "<local%d>", slot);
    } else if (slot == 0 && !method_is_static(method)) {
        text_append(tracer->text, "this");
    } else {
        int position = 0;
        for (int next = 0; next <= slot; position++) next += type_slots(method->argument_types[position]);
        text_printf(tracer->text, "<parameter%d>", method_is_static(method) ? position : position - 1);
    }
}

// Expressions.

static bool is_call(Opcode opcode) {
    return opcode_is_invoke(opcode) && opcode != OP_INVOKEDYNAMIC;
}

// Finds the instruction that pushed the operand which lies `below` slots under the top of the stack before `bci`.
// Returns false if there is no single one, or if it has no spelling.
static bool find_source(const Tracer *tracer, int bci, int below, Instruction *source) {
    const Origins *origins = tracer->before[bci];
    if (!origins || origins->sources[origins->depth - 1 - below] == UNKNOWN_SOURCE) return false;
    *source = bytecode_decode(tracer->method, origins->sources[origins->depth - 1 - below]);
    switch (source->opcode) {
    case OP_ACONST_NULL:
    case OP_SIPUSH:
    case OP_ILOAD:
    case OP_ALOAD:
    case OP_IALOAD:
    case OP_AALOAD:
    case OP_GETSTATIC:
    case OP_GETFIELD: return true;
    default: return is_call(source->opcode);
    }
}

static bool append_operand(const Tracer *tracer, int bci, int below, int detail, int nesting) {
    Instruction source;
    Text *text = tracer->text;
    if (detail == 0 || nesting > MAX_INDEX_NESTING || text->length > MAX_MESSAGE_LENGTH) return false;
    if (!find_source(tracer, bci, below, &source)) return false;
    const Pool *pool = &tracer->method->holder->pool;
    switch (source.opcode) {
    case OP_ACONST_NULL: text_append(text, "null"); break;
    case OP_SIPUSH: text_printf(text, "%d", source.value); break;
    case OP_ILOAD:
    case OP_ALOAD: append_local(tracer, &source, tracer->before[bci]->written_locals); break;
    case OP_IALOAD:
    case OP_AALOAD:
        if (!append_operand(tracer, source.bci, 1, detail - 1, nesting)) text_append(text, "<array>");
        text_append(text, "[");
        if (!append_operand(tracer, source.bci, 0, detail, nesting + 1)) text_append(text, "...");
        text_append(text, "]");
        break;
    case OP_GETSTATIC:
        append_holder(text, pool, source.index);
        text_printf(text, ".%s", pool_member_name(pool, source.index)->text);
        break;
    case OP_GETFIELD:
        if (append_operand(tracer, source.bci, 0, detail - 1, nesting)) text_append(text, ".");
        text_append(text, pool_member_name(pool, source.index)->text);
        break;
    default: append_method(text, pool, source.index);
    }
    return true;
}

static const char *element_name(BasicType type) {
    if (type == T_BYTE) return "byte/boolean";
    return type == T_REF ? "object" : type_name(type);
}

// Says what the instruction could not do. Returns false if it dereferences nothing.
static bool append_action(Text *text, const Pool *pool, const Instruction *instruction) {
    if (opcode_has(instruction->opcode, TRAIT_INDEXES)) {
        const char *access = opcode_info[instruction->opcode].push_count ? "load from" : "store to";
        text_printf(text, "Cannot %s %s array", access, element_name(instruction->value));
        return true;
    }
    switch (instruction->opcode) {
    case OP_ARRAYLENGTH: text_append(text, "Cannot read the array length"); return true;
    case OP_ATHROW: text_append(text, "Cannot throw exception"); return true;
    case OP_MONITORENTER: text_append(text, "Cannot enter synchronized block"); return true;
    case OP_MONITOREXIT: text_append(text, "Cannot exit synchronized block"); return true;
    case OP_GETFIELD:
    case OP_PUTFIELD:
        text_printf(text, "Cannot %s field \"%s\"", instruction->opcode == OP_GETFIELD ? "read" : "assign",
                    pool_member_name(pool, instruction->index)->text);
        return true;
    case OP_INVOKEVIRTUAL:
    case OP_INVOKESPECIAL:
    case OP_INVOKEINTERFACE:
        if (pool_member_name(pool, instruction->index) == SYMBOL("<init>")) return false;
        text_append(text, "Cannot invoke \"");
        append_method(text, pool, instruction->index);
        text_append(text, "\"");
        return true;
    default: return false;
    }
}

bool null_message_append(Text *text, Method *method, int bci) {
    if (bci < 0 || bci >= (int)method->code_length) return false;
    Instruction instruction = bytecode_decode(method, bci), source;
    if (!append_action(text, &method->holder->pool, &instruction)) return false;

    SCOPED_ARENA(arena);
    Tracer tracer = {.method = method, .text = text, .arena = &arena};
    trace(&tracer, bci);
    // The reference that an instruction follows is always its deepest operand.
    int below = bytecode_stack_effect(method, &instruction).popped - 1;
    if (find_source(&tracer, bci, below, &source)) {
        text_append(text, is_call(source.opcode) ? " because the return value of \"" : " because \"");
        append_operand(&tracer, bci, below, MAX_DETAIL, 0);
        text_append(text, "\" is null");
    }
    return true;
}
