// Builds a Code: turns the graph's states and a back end's locations into the runtime's tables, and links.
//
// Neighbouring sites mostly have the same callers with their values in the same places. So every run of entries is
// looked up by its contents before it is added, and equal runs are stored once.
#include "jit/install/install.h"

#include "base/untorn.h"
#include "gc/barrier.h"
#include "runtime/code/calling_x86_64.h"
#include "runtime/code/slow_paths.h"
#include "runtime/objects/handles.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    Text bytes;
    Map runs; // From the hash of a run to its offset.
} Table;

typedef struct {
    const Graph *graph;
    MachineCode constants; // Only its numbers, which start as the back end's.
    Table scopes, locations, roots, virtuals, virtual_fields;
    VEC(CodeSite) sites;

    // Of the site in hand.
    Location *node_locations;
    NodeList inputs, virtual_nodes;
    VEC(CodeRoot) site_roots;
} Builder;

// Returns the index of the run's first entry.
static uint32_t intern_run(Table *table, const void *entries, uint32_t count, size_t entry_size) {
    size_t size = count * entry_size;
    if (size == 0) return 0;
    MapEntry *run = map_insert(&table->runs, XXH3_64bits(entries, size) | 1);
    if (run->value + size > table->bytes.length || memcmp(table->bytes.bytes + run->value, entries, size) != 0) {
        run->value = table->bytes.length;
        text_append_bytes(&table->bytes, entries, size);
    }
    return (uint32_t)(run->value / entry_size);
}

#define INTERN(table, entries, count) intern_run(table, entries, count, sizeof *(entries))

static int32_t virtual_index(Builder *builder, NodeId id) {
    for (uint32_t i = 0; i < builder->virtual_nodes.count; i++)
        if (builder->virtual_nodes.items[i] == id) return (int32_t)i;
    return (int32_t)vec_push(&builder->virtual_nodes, id);
}

static Location locate(Builder *builder, NodeId id) {
    if (!id) return (Location){LOCATION_DEAD};
    const Node *node = ir_node(builder->graph, id);
    Location location;
    switch (node->op) {
    case IR_CONSTANT:
    case IR_ADDRESS: location = machine_code_constant(&builder->constants, node->constant); break;
    case IR_OBJECT: location = (Location){LOCATION_OBJECT, .value = (int32_t)node->constant}; break;
    case IR_VIRTUAL: location = (Location){LOCATION_VIRTUAL, .value = virtual_index(builder, id)}; break;
    default: location = builder->node_locations[id];
    }
    location.type = node->type;
    return location;
}

static uint32_t add_scope(Builder *builder, StateId id) {
    if (!id) return NO_SCOPE;
    const FrameState *state = ir_state(builder->graph, id);
    CodeScope scope;
    memset(&scope, 0, sizeof scope);
    // Callers come first, so that the numbers of their virtual objects do not depend on their callees.
    scope.caller = add_scope(builder, state->caller);
    uint32_t count = ir_state_size(state);
    AUTO_FREE Location *locations = memory_zeroed((count + 1) * sizeof *locations);
    for (uint32_t i = 0; i < count; i++) locations[i] = locate(builder, ir_state_value(builder->graph, id, i));
    scope.first_location = INTERN(&builder->locations, locations, count);
    scope.method = state->method;
    scope.bci = state->bci;
    scope.stack_depth = state->stack_depth;
    scope.lock_count = state->lock_count;
    return INTERN(&builder->scopes, &scope, 1);
}

static void describe_virtual(Builder *builder, const FrameState *state, NodeId id, VirtualObject *object) {
    const Graph *graph = builder->graph;
    AUTO_FREE VirtualField *fields = memory_zeroed((state->field_count + 1) * sizeof *fields);
    memset(object, 0, sizeof *object);
    for (uint32_t i = 0; i < state->field_count; i++) {
        const StateField *field = &graph->fields.items[state->first_field + i];
        if (ir_resolve(graph, field->object) != id) continue;
        VirtualField *entry = &fields[object->field_count++];
        entry->offset = field->offset;
        entry->type = field->type;
        entry->value = locate(builder, ir_resolve(graph, field->value));
    }
    object->klass = (Class *)ir_node(graph, id)->constant;
    object->length = (int32_t)ir_node(graph, id)->aux;
    object->first_field = INTERN(&builder->virtual_fields, fields, object->field_count);
}

static void add_virtuals(Builder *builder, const FrameState *state, CodeSite *site) {
    VEC(VirtualObject) objects = {0};
    // The fields of one object may lead to more.
    for (; objects.count < builder->virtual_nodes.count; objects.count++) {
        vec_reserve(&objects, objects.count + 1);
        describe_virtual(builder, state, builder->virtual_nodes.items[objects.count], &objects.items[objects.count]);
    }
    site->first_virtual = INTERN(&builder->virtuals, objects.items, objects.count);
    site->virtual_count = (uint16_t)objects.count;
    vec_free(&objects);
}

static bool is_movable(Location location) {
    return location.kind >= LOCATION_REGISTER && location.kind <= LOCATION_STACK_POINTER;
}

static bool is_same_place(Location a, Location b) {
    return a.kind == b.kind && a.value == b.value;
}

static void add_root(Builder *builder, Location base, Location derived) {
    VEC_EACH (root, &builder->site_roots) {
        if (is_same_place(root->derived, derived)) return;
    }
    base.type = derived.type = T_REF;
    vec_push(&builder->site_roots, (CodeRoot){base, derived});
}

static int derived_first(const void *left, const void *right) {
    const CodeRoot *a = left, *b = right;
    int order = is_same_place(a->base, a->derived) - is_same_place(b->base, b->derived);
    return order ? order : memcmp(a, b, sizeof *a);
}

// A register allocator may keep the state's copy of a reference apart from the one that the code goes on with.
static void add_roots(Builder *builder, const CodeRoot *roots, uint32_t count, CodeSite *site) {
    builder->site_roots.count = 0;
    VEC_EACH (input, &builder->inputs) {
        Location location = builder->node_locations[*input];
        if (ir_node(builder->graph, *input)->type == T_REF && is_movable(location))
            add_root(builder, location, location);
    }
    for (uint32_t i = 0; i < count; i++) add_root(builder, roots[i].base, roots[i].base);
    for (uint32_t i = 0; i < count; i++) add_root(builder, roots[i].base, roots[i].derived);
    site->root_count = (uint16_t)builder->site_roots.count;
    if (site->root_count) qsort(builder->site_roots.items, site->root_count, sizeof(CodeRoot), derived_first);
    site->first_root = INTERN(&builder->roots, builder->site_roots.items, site->root_count);
}

static void add_site(Builder *builder, const MachineCode *code, const MachineSite *found) {
    const Node *node = ir_node(builder->graph, found->node);
    const FrameState *state = ir_state(builder->graph, node->state);
    builder->inputs.count = builder->virtual_nodes.count = 0;
    ir_state_inputs(builder->graph, node->state, &builder->inputs);
    for (uint32_t i = 0; i < builder->inputs.count; i++) {
        NodeId input = builder->inputs.items[i];
        Location location = code->values.items[found->first_value + i];
        // A constant reference is null, or a value that the back end knows to be undefined.
        bool is_null = ir_node(builder->graph, input)->type == T_REF && !is_movable(location);
        builder->node_locations[input] = is_null ? (Location){LOCATION_SMALL} : location;
    }
    CodeSite site = {
        .return_offset = found->return_offset,
        .scope = add_scope(builder, node->state),
        .resume = state->resume,
        .unwind = ir_op_is(node->op, IR_IS_EXIT) ? UNWIND_DEOPTIMIZE : node->unwind,
    };
    add_virtuals(builder, state, &site);
    add_roots(builder, found->root_count ? &code->roots.items[found->first_root] : NULL, found->root_count, &site);
    vec_push(&builder->sites, site);
}

static void builder_free(Builder *builder) {
    Table *tables[] = {&builder->scopes, &builder->locations, &builder->roots, &builder->virtuals,
                       &builder->virtual_fields};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        text_free(&tables[i]->bytes);
        map_free(&tables[i]->runs);
    }
    machine_code_free(&builder->constants);
    free(builder->node_locations);
    vec_free(&builder->sites);
    vec_free(&builder->inputs);
    vec_free(&builder->virtual_nodes);
    vec_free(&builder->site_roots);
}

uintptr_t install_link_address(const Code *code, const Relocation *relocation) {
    // Compiled code uses these on arrays that other threads may see.
    if (relocation->target == LINK_memset) return (uintptr_t)untorn_set;
    if (relocation->target == LINK_memcpy || relocation->target == LINK_memmove) return (uintptr_t)untorn_move;
    switch (relocation->target) {
    case LINK_ADDRESS: return relocation->address;
    case LINK_CODE: return (uintptr_t)code->start;
    case LINK_OBJECTS: return (uintptr_t)code->objects;
    case LINK_OFF_HEAP: return 0;
    case LINK_CARD_TABLE: return (uintptr_t)card_table;
#define X(name) \
    case LINK_##name: return (uintptr_t)(name);
        LINKED_FUNCTIONS(X)
#undef X
    default: UNREACHABLE();
    }
}

void install_relocate(const Code *code, const Relocation *relocation) {
    int64_t value = (int64_t)install_link_address(code, relocation) + relocation->addend;
    if (relocation->kind == RELOCATION_RELATIVE_32) value -= (int64_t)(code->start + relocation->offset);
    uint8_t *field = code_writable_start(code) + relocation->offset;
    if (relocation->kind == RELOCATION_ABSOLUTE_64) {
        memcpy(field, &value, sizeof value);
    } else {
        CHECK(value == (int32_t)value);
        memcpy(field, &value, sizeof(int32_t));
    }
}

typedef struct {
    const void *start;
    size_t size;
} Contents;

#define VEC_CONTENTS(vec) ((Contents){(vec).items, (vec).count * sizeof *(vec).items})
#define TABLE_CONTENTS(table) ((Contents){(table).bytes.bytes, (table).bytes.length})

static Code *allocate_with_tables(const Builder *builder, const Compilation *compilation,
                                  const MachineCode *machine_code) {
    struct {
#define X(Type, name) Contents name;
        CODE_TABLES(X)
#undef X
    } contents = {
        .sites = VEC_CONTENTS(builder->sites),
        .scopes = TABLE_CONTENTS(builder->scopes),
        .locations = TABLE_CONTENTS(builder->locations),
        .roots = TABLE_CONTENTS(builder->roots),
        .virtuals = TABLE_CONTENTS(builder->virtuals),
        .virtual_fields = TABLE_CONTENTS(builder->virtual_fields),
        .numbers = VEC_CONTENTS(builder->constants.numbers),
        .null_checks = VEC_CONTENTS(machine_code->null_checks),
        .traps = VEC_CONTENTS(compilation->traps),
        .assumptions = VEC_CONTENTS(compilation->assumptions),
        .objects = VEC_CONTENTS(compilation->objects),
    };
#define X(Type, name) .name = (uint32_t)(contents.name.size / sizeof(Type)),
    Code *code = code_allocate(machine_code->bytes.count, &(CodeCounts){CODE_TABLES(X)});
#undef X
    if (!code) return NULL;
#define X(Type, name) \
    if (contents.name.size) memcpy((void *)code->name, contents.name.start, contents.name.size);
    CODE_TABLES(X)
#undef X
    for (uint32_t i = 0; i < code->counts.objects; i++) code->objects[i] = handle_get(compilation->objects.items[i]);
    return code;
}

Code *install_code(const Compilation *compilation, const MachineCode *machine_code) {
    CLEANUP(builder_free)
    Builder builder = {
        .graph = &compilation->graph,
        .node_locations = memory_zeroed(compilation->graph.nodes.count * sizeof(Location)),
    };
    VEC_EACH (number, &machine_code->numbers) vec_push(&builder.constants.numbers, *number);
    VEC_EACH (site, &machine_code->sites) add_site(&builder, machine_code, site);
    Code *code = allocate_with_tables(&builder, compilation, machine_code);
    if (!code) return NULL;
    code->method = compilation->method;
    code->id = compilation->id;
    code->osr_bci = compilation->osr_bci;
    code->tier = compilation->tier;
    memcpy(code_writable_start(code), machine_code->bytes.items, machine_code->bytes.count);
    VEC_EACH (relocation, &machine_code->relocations) install_relocate(code, relocation);
    return code;
}
