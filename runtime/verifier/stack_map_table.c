// Expands a method's StackMapTable attribute into frames (JVMS 4.7.4).
#include "runtime/verifier/checker.h"

// The first frame type of each kind.
enum {
    SAME = 0,
    ONE_OPERAND = 64,
    RESERVED = 128,
    ONE_OPERAND_EXTENDED = 247,
    CHOP = 248,
    SAME_EXTENDED = 251,
    FULL = 255,
};

enum { ITEM_OBJECT = 7, ITEM_UNINITIALIZED = 8 };

typedef struct {
    Checker *checker;
    const uint8_t *next, *end;
} Reader;

_Noreturn static void malformed(Checker *checker, const char *problem) {
    checker_reject_format(checker, "StackMapTable format error: %s", problem);
}

static int next_u8(Reader *reader) {
    if (reader->next == reader->end) malformed(reader->checker, "access beyond the end of attribute");
    return *reader->next++;
}

static int next_u16(Reader *reader) {
    int high = next_u8(reader);
    return high << 8 | next_u8(reader);
}

static VerifyType next_type(Reader *reader) {
    static const VerifyType simple[] = {VT_TOP, T_INT, T_FLOAT, T_DOUBLE, T_LONG, VT_NULL, VT_UNINITIALIZED_THIS};
    Checker *checker = reader->checker;
    int item = next_u8(reader);
    if (item < ITEM_OBJECT) return simple[item];
    if (item > ITEM_UNINITIALIZED) malformed(checker, "bad verification type");
    uint32_t operand = next_u16(reader);
    if (item == ITEM_OBJECT) {
        const Pool *pool = &checker->klass->pool;
        if (operand >= pool->count || pool->tags[operand] != POOL_CLASS) malformed(checker, "bad class index");
        return vt_of_class_entry(checker, (int)operand);
    }
    const Method *method = checker->method;
    if (operand >= method->code_length || !checker->points[operand].starts_instruction ||
        method->code[operand] != OP_NEW)
        malformed(checker, "bad offset for Uninitialized");
    return VT_UNINITIALIZED + operand;
}

static const DeclaredLocal *add_local(Checker *checker, const DeclaredLocal *below, VerifyType type) {
    int slot = below ? below->slot + 1 + vt_is_wide(below->type) : 0;
    if (slot + vt_is_wide(type) >= checker->method->max_locals) malformed(checker, "bad type array size");
    DeclaredLocal *local = arena_array(&checker->method_arena, DeclaredLocal, 1);
    bool has_uninitialized_this = type == VT_UNINITIALIZED_THIS || (below && below->has_uninitialized_this);
    *local = (DeclaredLocal){below, type, slot, has_uninitialized_this};
    return local;
}

static void read_locals(Reader *reader, DeclaredFrame *frame, int count) {
    for (int i = 0; i < count; i++) frame->locals = add_local(reader->checker, frame->locals, next_type(reader));
}

static void read_stack(Reader *reader, DeclaredFrame *frame, int count) {
    VerifyType *stack = arena_array(&reader->checker->method_arena, VerifyType, 2 * count + 1);
    for (int i = 0; i < count; i++) {
        VerifyType type = stack[frame->depth++] = next_type(reader);
        if (vt_is_wide(type)) stack[frame->depth++] = VT_SECOND_HALF;
        frame->is_this_uninitialized |= type == VT_UNINITIALIZED_THIS;
    }
    if (frame->depth > reader->checker->method->max_stack) malformed(reader->checker, "bad type array size");
    frame->stack = stack;
}

// `frame` starts with the previous frame's locals. Returns the offset delta.
static int read_frame(Reader *reader, DeclaredFrame *frame) {
    int kind = next_u8(reader);
    if (kind >= RESERVED && kind < ONE_OPERAND_EXTENDED) malformed(reader->checker, "reserved frame type");
    int delta = kind < RESERVED ? kind % ONE_OPERAND : next_u16(reader);
    if (kind == FULL) {
        frame->locals = NULL;
        read_locals(reader, frame, next_u16(reader));
        read_stack(reader, frame, next_u16(reader));
    } else if (kind >= SAME_EXTENDED) {
        read_locals(reader, frame, kind - SAME_EXTENDED);
    } else if (kind >= CHOP) {
        for (int i = kind; i < SAME_EXTENDED; i++) {
            if (!frame->locals) malformed(reader->checker, "bad chop");
            frame->locals = frame->locals->below;
        }
    } else if (kind >= ONE_OPERAND) {
        read_stack(reader, frame, 1);
    }
    frame->is_this_uninitialized |= frame->locals && frame->locals->has_uninitialized_this;
    return delta;
}

static DeclaredFrame entry_frame(Checker *checker, const Signature *signature) {
    const Method *method = checker->method;
    if (signature->slots + !method_is_static(method) > method->max_locals)
        checker_reject_format(checker, "Arguments can't fit into locals");
    DeclaredFrame frame = {0};
    if (!method_is_static(method)) {
        frame.is_this_uninitialized = method->name == SYMBOL("<init>") && checker->klass->super;
        frame.locals =
            add_local(checker, NULL, frame.is_this_uninitialized ? VT_UNINITIALIZED_THIS : checker->this_type);
    }
    for (int i = 0; i < signature->count; i++)
        frame.locals = add_local(checker, frame.locals, signature->parameters[i]);
    return frame;
}

DeclaredFrame stack_map_table_read(Checker *checker, const Signature *signature) {
    DeclaredFrame entry = entry_frame(checker, signature);
    Attribute table = attribute_find(checker->klass, checker->method->code_attributes, SYMBOL("StackMapTable"));
    if (!table.length) return entry;

    Reader reader = {checker, table.bytes, table.bytes + table.length};
    int count = next_u16(&reader), bci = -1;
    checker->frames = arena_array(&checker->method_arena, DeclaredFrame, count + 1);
    for (int i = 0; i < count; i++) {
        checker->frames[i].locals = i == 0 ? entry.locals : checker->frames[i - 1].locals;
        bci += 1 + read_frame(&reader, &checker->frames[i]);
        if (bci >= (int)checker->method->code_length || !checker->points[bci].starts_instruction)
            checker_reject(checker, "StackMapTable error: bad offset");
        checker->points[bci].frame = i + 1;
    }
    if (reader.next != reader.end) malformed(checker, "wrong attribute size");
    return entry;
}
