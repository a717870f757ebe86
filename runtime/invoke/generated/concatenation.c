// String concatenation. The code measures the parts, allocates once and fills the array from its end, all through the
// library's StringConcatHelper, which keeps the length and the coder together in a long.
#include "base/flags.h"
#include "base/jdk.h"
#include "runtime/classes/loader.h"
#include "runtime/invoke/generated/site.h"
#include "runtime/objects/handles.h"

#include <string.h>

#define UTF16_CODER ((int64_t)1 << 32)
// The marks in a recipe.
enum { MARK_OPERAND = 1, MARK_CONSTANT };

typedef struct {
    Writer *writer;
    Class *helper;
    bool lacks_helper;
} Emitter;

static void call_helper(Emitter *emitter, const char *name, const char *descriptor) {
    if (!class_declared_method(emitter->helper, symbol_from(name), symbol_from(descriptor)))
        emitter->lacks_helper = true;
    writer_member(emitter->writer, OP_INVOKESTATIC, emitter->helper, name, descriptor);
}

// How the helpers and String.valueOf take a value. A reference is a string by then.
static const char *operand_descriptor(BasicType type) {
    static const char *const descriptors[T_COUNT] = {[T_REF] = STRING_TYPE, [T_BOOLEAN] = "Z", [T_CHAR] = "C",
                                                     [T_FLOAT] = "F",       [T_DOUBLE] = "D",  [T_BYTE] = "I",
                                                     [T_SHORT] = "I",       [T_INT] = "I",     [T_LONG] = "J"};
    return descriptors[type];
}

static void load_operand(const Emitter *emitter, const Operand *operand) {
    writer_local(emitter->writer, OP_ILOAD, operand->type, operand->slot);
}

static void emit_value_of(const Emitter *emitter, BasicType type) {
    writer_member(emitter->writer, OP_INVOKESTATIC, known.String, "valueOf",
                  scratch_printf("(%s)" STRING_TYPE, operand_descriptor(type)));
}

// The helpers write integers, characters and booleans themselves. Other operands first become strings, left to right.
static void stringify(Emitter *emitter, Concatenation *concatenation) {
    for (Operand *operand = concatenation->operands; operand < concatenation->operands + concatenation->count;
         operand++) {
        if (operand->type != T_REF && !type_is_floating(operand->type)) continue;
        load_operand(emitter, operand);
        if (operand->type == T_REF) {
            call_helper(emitter, "stringOf", "(" OBJECT_TYPE ")" STRING_TYPE);
        } else {
            emit_value_of(emitter, operand->type);
        }
        operand->type = T_REF;
        writer_local(emitter->writer, OP_ISTORE, T_REF, operand->slot);
    }
}

static int64_t coder_of(const char *utf8) {
    enum { LAST_LATIN1_LEAD = 0xc3 };
    for (; *utf8; utf8++) {
        if ((uint8_t)*utf8 > LAST_LATIN1_LEAD) return UTF16_CODER;
    }
    return flags.CompactStrings ? 0 : UTF16_CODER;
}

// In modified UTF-8 each UTF-16 unit has one leading byte.
static int64_t length_of(const char *utf8) {
    int64_t length = 0;
    for (; *utf8; utf8++) length += ((uint8_t)*utf8 & 0xc0) != 0x80;
    return length;
}

// Leaves the coder of the result on the stack, with its length less the suffix.
static void measure(Emitter *emitter, const Concatenation *concatenation) {
    int64_t fixed = coder_of(concatenation->suffix);
    for (int i = 0; i < concatenation->count; i++) {
        const char *prefix = concatenation->operands[i].prefix;
        fixed = (fixed | coder_of(prefix)) + length_of(prefix);
    }
    writer_long(emitter->writer, fixed);
    for (int i = 0; i < concatenation->count; i++) {
        const Operand *operand = &concatenation->operands[i];
        load_operand(emitter, operand);
        call_helper(emitter, "mix", scratch_printf("(J%s)J", operand_descriptor(operand->type)));
    }
}

static void emit_general(Emitter *emitter, Concatenation *concatenation) {
    Writer *writer = emitter->writer;
    const int position = concatenation->used_slots, bytes = position + 2;
    concatenation->used_slots += 3;
    stringify(emitter, concatenation);
    measure(emitter, concatenation);
    writer_local(writer, OP_ISTORE, T_LONG, position);
    const bool has_suffix = *concatenation->suffix;
    if (has_suffix) writer_string(writer, concatenation->suffix);
    writer_local(writer, OP_ILOAD, T_LONG, position);
    call_helper(emitter, has_suffix ? "newArrayWithSuffix" : "newArray", has_suffix ? "(" STRING_TYPE "J)[B" : "(J)[B");
    writer_op(writer, OP_DUP);
    writer_local(writer, OP_ISTORE, T_REF, bytes);
    writer_local(writer, OP_ILOAD, T_LONG, position);
    for (int i = concatenation->count - 1; i >= 0; i--) {
        const Operand *operand = &concatenation->operands[i];
        writer_local(writer, OP_ILOAD, T_REF, bytes);
        load_operand(emitter, operand);
        if (*operand->prefix || !jdk.concatenates_null_prefix) {
            writer_string(writer, operand->prefix);
        } else {
            writer_op(writer, OP_ACONST_NULL);
        }
        call_helper(emitter, "prepend", scratch_printf("(J[B%s" STRING_TYPE ")J", operand_descriptor(operand->type)));
    }
    call_helper(emitter, "newString", "([BJ)" STRING_TYPE);
}

// One part, or two that are objects, need no array of their own if either turns out to be empty.
static bool emit_short(Emitter *emitter, const Concatenation *concatenation) {
    int parts = *concatenation->suffix != 0, primitives = 0;
    for (int i = 0; i < concatenation->count; i++) {
        parts += 1 + (*concatenation->operands[i].prefix != 0);
        primitives += concatenation->operands[i].type != T_REF;
    }
    if (parts != 1 && (parts != 2 || primitives > 0)) return false;
    for (int i = 0; i < concatenation->count; i++) {
        if (*concatenation->operands[i].prefix) writer_string(emitter->writer, concatenation->operands[i].prefix);
        load_operand(emitter, &concatenation->operands[i]);
    }
    if (*concatenation->suffix) writer_string(emitter->writer, concatenation->suffix);
    if (parts == 2) {
        call_helper(emitter, "simpleConcat", "(" OBJECT_TYPE OBJECT_TYPE ")" STRING_TYPE);
    } else if (primitives > 0) {
        emit_value_of(emitter, concatenation->operands[0].type);
    } else {
        call_helper(emitter, "newStringOf", "(" OBJECT_TYPE ")" STRING_TYPE);
    }
    return true;
}

bool concatenation_emit(Writer *writer, Concatenation *concatenation) {
    Emitter emitter = {writer, boot_class("java/lang/StringConcatHelper")};
    if (!emitter.helper) return false;
    if (!emit_short(&emitter, concatenation)) emit_general(&emitter, concatenation);
    writer_return(writer, T_REF);
    return !emitter.lacks_helper;
}

// Ends a run of constant text. NULL if no class file can hold it.
static const char *take_text(Text *text) {
    const char *taken =
        text->length <= UINT16_MAX ? scratch_printf("%.*s", (int)text->length, text_string(text)) : NULL;
    text->length = 0;
    return taken;
}

static bool read_recipe(const Site *site, Concatenation *concatenation) {
    SCOPED_TEXT(text);
    int next_constant = 1;
    for (const char *at = site_argument_text(site, 0)->text; *at; at++) {
        if (*at == MARK_CONSTANT) {
            if (!site_has_argument(site, next_constant, POOL_STRING)) return false;
            text_append(&text, site_argument_text(site, next_constant++)->text);
        } else if (*at == MARK_OPERAND) {
            const char *prefix = take_text(&text);
            if (!prefix || concatenation->count == site->type.count) return false;
            const BasicType type = site->type.parameters[concatenation->count]->type;
            concatenation->operands[concatenation->count++] = (Operand){prefix, type, concatenation->used_slots};
            concatenation->used_slots += type_slots(type);
        } else {
            text_append_bytes(&text, at, 1);
        }
    }
    concatenation->suffix = take_text(&text);
    return concatenation->suffix && concatenation->count == site->type.count && next_constant == site->argument_count;
}

Generated generate_concatenation(const Site *site) {
    SCOPED_WRITER(writer);
    Concatenation concatenation = {.operands = arena_array(site->arena, Operand, site->type.count + 1)};
    if (site->type.result != known.String || !site_has_argument(site, 0, POOL_STRING) ||
        !read_recipe(site, &concatenation) || concatenation.used_slots > MAX_CONCATENATED_SLOTS ||
        !concatenation_emit(&writer, &concatenation))
        return (Generated){0};
    writer_add_method(&writer, ENTRY_ACCESS, ENTRY_NAME, site->type.descriptor->text, CONCATENATION_STACK,
                      concatenation.used_slots);
    return (Generated){writer_define(&writer, (Placement){site->host, "$$StringConcat", .is_magic = true})};
}
