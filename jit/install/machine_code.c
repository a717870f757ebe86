// The parts of unlinked machine code that back ends and the installer share.
#include "jit/install/machine_code.h"

// jmp *2(%rip), and two breakpoints as padding.
const uint8_t veneer_jump[VENEER_JUMP_BYTES] = {0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc};

const char *link_target_name(LinkTarget target) {
    static const char *const names[LINK_TARGET_COUNT] = {[LINK_CODE] = "code",         [LINK_OBJECTS] = "objects",
                                                         [LINK_OFF_HEAP] = "off_heap", [LINK_CARD_TABLE] = "card_table",
                                                         [LINK_ADDRESS] = "address",
#define X(name) [LINK_##name] = #name,
                                                         LINKED_FUNCTIONS(X)
#undef X
    };
    return names[target];
}

Location machine_code_constant(MachineCode *code, int64_t bits) {
    Location small = {.kind = LOCATION_SMALL, .value = (int32_t)bits};
    if (small.value == bits) return small;
    uint32_t index = 0;
    while (index < code->numbers.count && code->numbers.items[index] != bits) index++;
    if (index == code->numbers.count) vec_push(&code->numbers, bits);
    return (Location){.kind = LOCATION_NUMBER, .value = (int32_t)index};
}

void machine_code_add_origin(MachineCode *code, uint32_t offset, uint32_t origin) {
    if (!origin) return;
    if (code->origins.count && vec_last(&code->origins).offset == offset) code->origins.count--;
    if (!code->origins.count || vec_last(&code->origins).origin != origin)
        vec_push(&code->origins, (MachineOrigin){offset, origin});
}

void machine_code_free(MachineCode *code) {
    vec_free(&code->bytes);
    vec_free(&code->relocations);
    vec_free(&code->sites);
    vec_free(&code->values);
    vec_free(&code->roots);
    vec_free(&code->numbers);
    vec_free(&code->null_checks);
    vec_free(&code->origins);
}
