// Reads the library's descriptions of where values go.
#include "src/foreign/call_x86_64.h"
#include "src/library/results.h"

// The values of VMStorage.type.
enum { STORAGE_INTEGER, STORAGE_VECTOR, STORAGE_X87, STORAGE_STACK, STORAGE_PLACEHOLDER };
// The library numbers registers as instructions do.
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9 };

static int storage_type(const Object *storage) {
    return OBJECT_FIELD(const int8_t, storage, OFFSET_IN(storage, type));
}

static int32_t storage_index(const Object *storage) {
    return OBJECT_FIELD(const int32_t, storage, OFFSET_IN(storage, indexOrOffset));
}

int32_t c_argument_place(const Object *storage) {
    // The count of vector registers that the library passes in rax is not needed: any upper bound will do.
    static const int32_t integer_places[] = {[RDI] = 0, [RSI] = 1, [RDX] = 2,       [RCX] = 3,
                                             [R8] = 4,  [R9] = 5,  [RAX] = C_UNUSED};
    static const int32_t placeholders[] = {C_FUNCTION, C_RESULT_BUFFER, C_ERRNO_BUFFER};
    const int32_t index = storage_index(storage);
    switch (storage_type(storage)) {
    case STORAGE_INTEGER: return integer_places[index];
    case STORAGE_VECTOR: return C_FLOATS + index;
    case STORAGE_STACK: return C_STACK + (index / (int32_t)sizeof(Value));
    case STORAGE_PLACEHOLDER: return placeholders[index];
    default: UNREACHABLE(); // The library has no layout for a long double.
    }
}

// In the buffer, a vector register takes two words.
CResult c_result_of(const Object *storages) {
    CResult result = {.count = (uint8_t)array_length(storages)};
    CHECK(result.count <= COUNT_OF(result.places));
    for (int i = 0, word = 0; i < result.count; i++) {
        const Object *storage = array_get_ref(storages, i);
        const bool is_vector = storage_type(storage) == STORAGE_VECTOR;
        result.places[i] = (is_vector ? C_FLOAT_RESULTS : C_INTEGER_RESULTS) + (storage_index(storage) != 0);
        result.buffer_words[i] = (uint8_t)word;
        word += is_vector ? 2 : 1;
    }
    return result;
}
