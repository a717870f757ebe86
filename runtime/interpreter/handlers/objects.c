// The operations on arrays, fields, types and monitors.
#include "runtime/objects/objects.h"

#include "runtime/code/slow_paths.h"
#include "runtime/interpreter/handlers/handler.h"
#include "runtime/objects/exceptions.h"
#include "runtime/threads/monitor.h"

// Takes the length above the index.
static TAIL(out_of_bounds) {
    LEAVING(throw_index_out_of_bounds(LAST_i, (int32_t)(last >> 32)));
}

static TAIL(wrong_element) {
    LEAVING(slow_throw_failed_check(TRAP_STORE_CHECK, last, 0));
}

static TAIL(failed_cast) {
    LEAVING(throw_class_cast((const Class *)last, META_POINTER(Class, pc->b)));
}

// Makes room in the profile for the class that it takes. The operation runs again afterwards.
static TAIL(new_class_seen) {
    if (pc[1].first_class)
        profile_add_receivers(frame->method, pc, NULL, NULL);
    else
        pc[1].first_class = LAST_i;
    frame->pc = pc;
    GO(handler_resume);
}

#define PROFILE_CLASS(object)                                       \
    if (is_profiling) {                                             \
        if (LIKELY(pc[1].first_class == (object)->layout))          \
            pc[1].first_count++;                                    \
        else if (LIKELY(cell_receivers(pc)))                        \
            receivers_record(cell_receivers(pc), (object)->layout); \
        else                                                        \
            GO_WITH(new_class_seen, (object)->layout);              \
    }
#define PROFILE_NULL() \
    if (UNLIKELY(!pc[1].saw_null)) pc[1].saw_null = true

// clang-format off
#define ELEMENT_ACCESS(name, the_array, ...) \
    BINARY(name, Object *array = (the_array); const uint32_t index = B(i); \
           NOT_NULL(array); \
           if (UNLIKELY(index >= (uint32_t)array_length(array))) \
               GO_WITH(out_of_bounds, (int64_t)array_length(array) << 32 | index); \
           __VA_ARGS__)
#define ELEMENT_LOAD(name, kind, value) ELEMENT_ACCESS(name, A(ref), RESULT(kind, value))
#define ELEMENT_STORE(name, ...) ELEMENT_ACCESS(name, SLOT(pc->to).ref, __VA_ARGS__)
#define ELEMENT(Type) ARRAY_ELEMENTS(Type, array)[index]

ELEMENT_LOAD(BALOAD, i, ELEMENT(int8_t))
ELEMENT_LOAD(CALOAD, i, ELEMENT(uint16_t))
ELEMENT_LOAD(SALOAD, i, ELEMENT(int16_t))
ELEMENT_LOAD(IALOAD, i, ELEMENT(int32_t))
ELEMENT_LOAD(LALOAD, wide, ELEMENT(int64_t))
ELEMENT_LOAD(AALOAD, ref, ref_decode(ELEMENT(Ref)))
ELEMENT_STORE(BASTORE, ELEMENT(int8_t) = (int8_t)(A(i) & (object_class(array)->element_type == T_BOOLEAN ? 1 : -1)))
ELEMENT_STORE(SASTORE, ELEMENT(int16_t) = (int16_t)A(i))
ELEMENT_STORE(IASTORE, ELEMENT(int32_t) = A(i))
ELEMENT_STORE(LASTORE, ELEMENT(int64_t) = A(j))
ELEMENT_STORE(AASTORE,
    const Object *value = A(ref);
    PROFILE_CLASS(array)
    if (!value) {
        PROFILE_NULL();
    } else if (UNLIKELY(!class_is_subtype(object_class(value), object_class(array)->component))) {
        GO_WITH(wrong_element, object_class(value));
    }
    array_set_ref(array, (int32_t)index, value))
UNARY(ARRAYLENGTH, const Object *array = A(ref); NOT_NULL(array); RESULT(i, array_length(array)))

#define HOLDER(operand) Class *holder = META_POINTER(Class, operand); INITIALIZED(holder)
#define FIELD_ACCESSES(type, kind, result_kind) \
    UNARY(GETFIELD_##type, const Object *object = A(ref); NOT_NULL(object); \
          RESULT(result_kind, object_get(object, (uint32_t)pc->b, T_##type).kind)) \
    UNARY(PUTFIELD_##type, Object *object = SLOT(pc->to).ref; NOT_NULL(object); \
          object_set(object, (uint32_t)pc->b, T_##type, (Value){.kind = A(kind)})) \
    PLAIN(GETSTATIC_##type, HOLDER(pc->a); \
          RESULT(result_kind, object_get(class_mirror(holder), (uint32_t)pc->b, T_##type).kind)) \
    UNARY(PUTSTATIC_##type, HOLDER(pc->to); \
          object_set(class_mirror(holder), (uint32_t)pc->b, T_##type, (Value){.kind = A(kind)}))
FIELD_TYPES(FIELD_ACCESSES)

UNARY(PUT_VOLATILE,
    const Field *field = META_POINTER(Field, pc->b);
    const bool is_static = field->access & ACC_STATIC;
    if (is_static) INITIALIZED(field->holder);
    Object *object = is_static ? class_mirror(field->holder) : SLOT(pc->to).ref;
    NOT_NULL(object);
    object_set(object, field->offset, field->type, (Value){.j = A(j)});
    atomic_thread_fence(memory_order_seq_cst))

UNARY(CHECKCAST,
    Object *object = A(ref);
    if (object) {
        PROFILE_CLASS(object)
        if (UNLIKELY(!class_is_subtype(object_class(object), META_POINTER(Class, pc->b))))
            GO_WITH(failed_cast, object_class(object));
    } else {
        PROFILE_NULL();
    }
    RESULT(ref, object))

UNARY(INSTANCEOF,
    const Object *object = A(ref);
    if (object) {
        PROFILE_CLASS(object)
    } else {
        PROFILE_NULL();
    }
    RESULT(i, object && class_is_subtype(object_class(object), META_POINTER(Class, pc->b))))

UNARY(UNRESOLVED_TEST, if (A(ref)) GO(handler_quicken); RESULT(ref, NULL))
// clang-format on

// Ends an operation whose slow path made an object, or failed to.
static void finish_allocation(Frame *frame, Object *object) {
    if (object) SLOT(frame->pc++->to).ref = object;
}

static TAIL(new_slowly) {
    SLOWLY(finish_allocation(frame, object_new(META_POINTER(Class, pc->b))));
}

static TAIL(new_array_slowly) {
    SLOWLY(finish_allocation(frame, array_new(META_POINTER(Class, pc->b), LAST_i)));
}

__attribute__((noinline)) static Object *new_multi_array(Class *klass, int dimensions, const Value *slots) {
    int32_t lengths[UINT8_MAX];
    for (int i = 0; i < dimensions; i++) lengths[i] = slots[i].i;
    return array_new_multi(klass, dimensions, lengths);
}

// clang-format off
PLAIN(NEW,
    Class *klass = META_POINTER(Class, pc->b);
    INITIALIZED(klass);
    Object *object = tlab_allocate(&thread->tlab, klass->layout.size);
    if (UNLIKELY(!object)) GO(new_slowly);
    object->layout = META_BITS(klass);
    RESULT(ref, object))

UNARY(NEW_ARRAY,
    const Class *klass = META_POINTER(Class, pc->b);
    const int32_t length = A(i);
    const size_t size = array_size(&klass->layout, length);
    Object *array = length >= 0 && size <= HEAP_INLINE_ALLOCATION_LIMIT ? tlab_allocate(&thread->tlab, size) : NULL;
    if (UNLIKELY(!array)) GO_WITH(new_array_slowly, length);
    array->layout = META_BITS(klass);
    ((Array *)array)->length = length;
    RESULT(ref, array))

PLAIN(NEW_MULTI_ARRAY,
    SLOWLY(finish_allocation(frame, new_multi_array(META_POINTER(Class, pc->b), pc->a, &SLOT(pc->to)))))

UNARY(ATHROW, Object *exception = A(ref); NOT_NULL(exception); LEAVING(thread->exception = exception))

UNARY(MONITORENTER,
    Object *object = A(ref);
    NOT_NULL(object);
    handler_settle(frame, pc);
    monitor_enter_or_yield(object);
    thread = thread_current())

UNARY(MONITOREXIT,
    const Object *object = A(ref);
    NOT_NULL(object);
    if (UNLIKELY(!monitor_exit_above(thread, frame->lock_base, object)))
        LEAVING(throw_without_message("IllegalMonitorStateException")))
// clang-format on
