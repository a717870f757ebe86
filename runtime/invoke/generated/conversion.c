// Widening, boxing, unboxing and casts.
#include "runtime/invoke/generated/conversion.h"

#include "runtime/classes/known.h"
#include "runtime/classes/loader.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/objects/handles.h"
#include "runtime/objects/objects.h"

static bool is_number(BasicType type) {
    return type != T_BOOLEAN && type != T_CHAR;
}

// JLS 5.1.2.
static bool widens(BasicType from, BasicType to) {
    static const uint8_t ranks[T_COUNT] = {[T_BYTE] = 1, [T_SHORT] = 2, [T_CHAR] = 2,  [T_INT] = 3,
                                           [T_LONG] = 4, [T_FLOAT] = 5, [T_DOUBLE] = 6};
    return from == to || (ranks[from] > 0 && ranks[from] < ranks[to] && to != T_CHAR);
}

// T_VOID if the class is no box.
static BasicType boxed_type(const Class *klass) {
    for (BasicType type = T_BOOLEAN; type <= T_LONG; type++) {
        if (box_class(type) == klass) return type;
    }
    return T_VOID;
}

bool conversion_exists(const Class *from, const Class *to, bool is_strict) {
    if (from->type == T_VOID || to->type == T_VOID) return false;
    if (from->is_primitive)
        return to->is_primitive ? widens(from->type, to->type) : class_is_subtype(box_class(from->type), to);
    if (!to->is_primitive) return !is_strict || class_is_subtype(from, to);
    return boxed_type(from) != T_VOID ? widens(boxed_type(from), to->type) : !is_strict;
}

static void emit_widening(Writer *writer, BasicType from, BasicType to) {
    static const Opcode opcodes[T_COUNT][T_COUNT] = {
        [T_INT] = {[T_LONG] = OP_I2L, [T_FLOAT] = OP_I2F, [T_DOUBLE] = OP_I2D},
        [T_LONG] = {[T_FLOAT] = OP_L2F, [T_DOUBLE] = OP_L2D},
        [T_FLOAT] = {[T_DOUBLE] = OP_F2D},
    };
    if (opcodes[type_widened(from)][to] != OP_NOP) writer_op(writer, opcodes[type_widened(from)][to]);
}

// What is not known to be a box may be any Number if a number is wanted.
static void emit_unboxing(Writer *writer, const Class *from, BasicType to) {
    BasicType type = boxed_type(from);
    Class *holder = box_class(type);
    if (type == T_VOID) {
        type = to;
        holder = is_number(to) ? known.Integer->super : box_class(to);
        writer_class(writer, OP_CHECKCAST, holder);
    }
    writer_member(writer, OP_INVOKEVIRTUAL, holder, scratch_printf("%sValue", type_name(type)),
                  scratch_printf("()%c", type_letter(type)));
    emit_widening(writer, type, to);
}

void conversion_emit(Writer *writer, const Class *from, Class *to) {
    if (from == to) return;
    if (from->is_primitive && to->is_primitive) {
        emit_widening(writer, from->type, to->type);
    } else if (from->is_primitive) {
        Class *box = box_class(from->type);
        writer_member(writer, OP_INVOKESTATIC, box, "valueOf",
                      scratch_printf("(%c)L%s;", type_letter(from->type), box->name->text));
    } else if (to->is_primitive) {
        emit_unboxing(writer, from, to->type);
    } else if (to != known.Object) {
        writer_class(writer, OP_CHECKCAST, to);
    }
}
