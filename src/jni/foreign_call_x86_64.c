// Calls a C function whose signature is known only at run time.
//
// Under the System V convention a function ignores the registers and stack words that it does not expect. So one
// prototype, which fills every argument register and reads both result registers, suits nearly every native method.
// libffi, which is many times slower, takes those with very many arguments.
#include "src/jni/foreign_call.h"

#include "runtime/frames/register_entry_x86_64.h"

#include <ffi.h>

enum { INTEGER_REGISTERS = 6, FLOAT_REGISTERS = 8, STACK_WORDS = 8 };

// It is too large for registers, so it is passed as consecutive stack words.
typedef struct {
    Value words[STACK_WORDS];
} StackArguments;

typedef RegisterResults AnyFunction(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, double, double, double,
                                    double, double, double, double, double, StackArguments);

// A reference is passed as the address of its slot, which a collection may be updating.
static inline Value c_argument(BasicType type, Value *slot) {
    const Value value = {.j = __atomic_load_n(&slot->j, __ATOMIC_RELAXED)};
    return type == T_REF && value.ref ? (Value){.j = (intptr_t)slot} : value;
}

static __attribute__((noinline)) Value call_through_libffi(void *function, const Method *method, JNIEnv *env,
                                                           jclass holder, Value *args) {
    static ffi_type *const ffi_types[T_COUNT] = {
        [T_VOID] = &ffi_type_void,   [T_REF] = &ffi_type_pointer,  [T_BOOLEAN] = &ffi_type_uint8,
        [T_CHAR] = &ffi_type_uint16, [T_FLOAT] = &ffi_type_float,  [T_DOUBLE] = &ffi_type_double,
        [T_BYTE] = &ffi_type_sint8,  [T_SHORT] = &ffi_type_sint16, [T_INT] = &ffi_type_sint32,
        [T_LONG] = &ffi_type_sint64,
    };
    const size_t most = method->argument_slots + 2;
    Value values[most];
    void *addresses[most];
    ffi_type *parameters[most];
    values[0].j = (intptr_t)env;
    values[1].j = (intptr_t)holder;
    parameters[0] = parameters[1] = &ffi_type_pointer;
    unsigned count = holder ? 2 : 1;
    for (const BasicType *type = method->argument_types; *type != T_VOID; args += type_slots(*type++), count++) {
        values[count] = c_argument(*type, args);
        parameters[count] = ffi_types[*type];
    }
    for (unsigned i = 0; i < count; i++) addresses[i] = &values[i];
    ffi_cif cif;
    CHECK(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, count, ffi_types[method->result_type], parameters) == FFI_OK);
    Value result = NO_VALUE;
    ffi_call(&cif, FFI_FN(function), &result, addresses);
    return result;
}

__attribute__((no_sanitize("function"))) Value foreign_call(void *function, const Method *method, JNIEnv *env,
                                                            jclass holder, Value *args) {
    int64_t integers[INTEGER_REGISTERS] = {(intptr_t)env, (intptr_t)holder};
    double floats[FLOAT_REGISTERS] = {0};
    StackArguments stack = {0};
    int integer_count = holder ? 2 : 1, float_count = 0, stack_count = 0;
    Value *slot = args;
    for (const BasicType *type = method->argument_types; *type != T_VOID; slot += type_slots(*type++)) {
        const Value value = c_argument(*type, slot);
        const bool is_floating = type_is_floating(*type);
        if (!is_floating && integer_count < INTEGER_REGISTERS)
            integers[integer_count++] = value.j;
        else if (is_floating && float_count < FLOAT_REGISTERS)
            floats[float_count++] = value.d;
        else if (stack_count < STACK_WORDS)
            stack.words[stack_count++] = value;
        else
            return call_through_libffi(function, method, env, holder, args);
    }
    const RegisterResults results = ((AnyFunction *)function)(
        integers[0], integers[1], integers[2], integers[3], integers[4], integers[5], floats[0], floats[1], floats[2],
        floats[3], floats[4], floats[5], floats[6], floats[7], stack);
    return type_is_floating(method->result_type) ? (Value){.d = results.floating} : (Value){.j = results.integer};
}
