// Installs made-up machine code, and reads back its maps and relocations.
#include "jit/install/install.h"
#include "runtime/code/calling_x86_64.h"
#include "runtime/code/code_space.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define IN_REGISTER(number) ((Location){LOCATION_REGISTER, .value = (number)})
#define IN_FRAME(offset) ((Location){LOCATION_FRAME_POINTER, .value = (offset)})

static Compilation compilation;
static MachineCode machine_code;
static Graph *const graph = &compilation.graph;

static int start(void **state) {
    compilation = (Compilation){.osr_bci = NOT_OSR};
    ir_initialize(graph);
    for (int i = 0; i < 16; i++) vec_push(&machine_code.bytes, 0);
    return 0;
}

static int stop(void **state) {
    ir_free(graph);
    machine_code_free(&machine_code);
    return 0;
}

static NodeId add(Node shape) {
    return ir_insert(&(Cursor){graph, ENTRY_BLOCK}, shape, NULL, 0);
}

// The state has one input, which is at `location`. The site takes the roots that have been added.
static void add_site(StateId state, Location location) {
    NodeId poll = add((Node){IR_POLL, .state = state});
    uint32_t value = vec_push(&machine_code.values, location);
    vec_push(&machine_code.sites, (MachineSite){value + 1, poll, value, 0, machine_code.roots.count});
}

static void assert_location(Location location, LocationKind kind, int32_t value) {
    assert_int_equal(location.kind, kind);
    assert_int_equal(location.value, value);
}

static void equal_callers_are_stored_once(void **state) {
    NodeId locals[] = {add((Node){IR_PARAMETER, T_INT}), 0, ir_constant(graph, T_INT, -5),
                       ir_constant(graph, T_LONG, INT64_MAX)};
    for (uint16_t bci = 0; bci < 2; bci++) {
        StateId caller = ir_add_state(graph, (FrameState){.local_count = COUNT_OF(locals)}, locals);
        add_site(ir_add_state(graph, (FrameState){.caller = caller, .bci = bci, .local_count = 1}, locals),
                 IN_FRAME(-8));
    }
    const Code *code = install_code(&compilation, &machine_code);
    assert_int_equal(code->counts.scopes, 3);
    assert_in_range(code->counts.locations, 4, 5);
    const CodeScope *scope = &code->scopes[code->sites[1].scope];
    assert_int_equal(scope->bci, 1);
    const Location *locations = &code->locations[code->scopes[scope->caller].first_location];
    assert_location(locations[0], LOCATION_FRAME_POINTER, -8);
    assert_int_equal(locations[0].type, T_INT);
    assert_location(locations[1], LOCATION_DEAD, 0);
    assert_location(locations[2], LOCATION_SMALL, -5);
    assert_location(locations[3], LOCATION_NUMBER, 0);
    assert_int_equal(code->numbers[0], INT64_MAX);
}

static void roots_include_bases_and_the_state(void **state) {
    NodeId object = add((Node){IR_PARAMETER, T_REF});
    for (int i = 0; i < 2; i++) vec_push(&machine_code.roots, (CodeRoot){IN_REGISTER(3), IN_REGISTER(4)});
    add_site(ir_add_state(graph, (FrameState){.local_count = 1}, &object), IN_FRAME(-8));
    const Code *code = install_code(&compilation, &machine_code);
    assert_int_equal(code->sites[0].root_count, 3);
    assert_location(code->roots[0].base, LOCATION_REGISTER, 3);
    assert_location(code->roots[0].derived, LOCATION_REGISTER, 4);
    assert_location(code->roots[2].derived, LOCATION_REGISTER, 3);
    assert_location(code->roots[1].derived, LOCATION_FRAME_POINTER, -8);
}

static void virtual_objects_are_followed_through_a_cycle(void **state) {
    NodeId outer = ir_add_virtual(graph, NULL, 0), inner = ir_add_virtual(graph, NULL, 7);
    vec_push(&graph->fields, (StateField){inner, outer, 16, T_REF});
    vec_push(&graph->fields, (StateField){outer, inner, 8, T_REF});
    vec_push(&graph->fields, (StateField){inner, add((Node){IR_PARAMETER, T_REF}), 20, T_REF});
    FrameState shape = {.local_count = 1, .first_field = graph->fields.count - 3, .field_count = 3};
    add_site(ir_add_state(graph, shape, &outer), IN_REGISTER(5));
    const Code *code = install_code(&compilation, &machine_code);
    assert_int_equal(code->sites[0].virtual_count, 2);
    assert_location(code->virtual_fields[code->virtuals[0].first_field].value, LOCATION_VIRTUAL, 1);
    assert_int_equal(code->virtuals[1].length, 7);
    const VirtualField *fields = &code->virtual_fields[code->virtuals[1].first_field];
    assert_location(fields[0].value, LOCATION_VIRTUAL, 0);
    assert_location(fields[1].value, LOCATION_REGISTER, 5);
    assert_int_equal(code->sites[0].root_count, 1);
}

static void relocations_are_applied(void **state) {
    vec_push(&machine_code.relocations, (Relocation){0, RELOCATION_ABSOLUTE_64, LINK_stub_trap});
    vec_push(&machine_code.relocations, (Relocation){8, RELOCATION_RELATIVE_32, LINK_CODE, 2});
    vec_push(&machine_code.relocations, (Relocation){12, RELOCATION_ABSOLUTE_32, LINK_OBJECTS, 8});
    const Code *code = install_code(&compilation, &machine_code);
    const struct {
        void (*function)(void);
        int32_t relative, absolute;
    } expected = {stub_trap, -6, (int32_t)(uintptr_t)(code->objects + 1)};
    assert_memory_equal(code->start, &expected, sizeof expected);
}

int main(void) {
    CHECK(!code_space_initialize(MIB));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(equal_callers_are_stored_once, start, stop),
        cmocka_unit_test_setup_teardown(roots_include_bases_and_the_state, start, stop),
        cmocka_unit_test_setup_teardown(virtual_objects_are_followed_through_a_cycle, start, stop),
        cmocka_unit_test_setup_teardown(relocations_are_applied, start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
