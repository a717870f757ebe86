// Reads compiled frames through their stack maps, and marks them for deoptimization.
#include "runtime/frames/compiled_frame.h"

#include "runtime/frames/stubs_x86_64.h"

static int compare_patches(const void *left, const void *right) {
    const uintptr_t a = ((const PatchedReturn *)left)->depth, b = ((const PatchedReturn *)right)->depth;
    return (a > b) - (a < b);
}

// A continuation's frames go on in its thread's stack during a native call. Those come out deeper, wherever that is.
static PatchedReturn describe_return(const JavaStack *stack, void **callee) {
    return (PatchedReturn){&callee[1], callee[1], stack->native_start - (uintptr_t)callee};
}

static bool is_patched(void **callee) {
    return callee[1] == (void *)stub_deoptimize_return;
}

static const void *return_address(const JavaStack *stack, void **callee) {
    if (LIKELY(!is_patched(callee))) return callee[1];
    const PatchedReturn key = describe_return(stack, callee);
    const PatchedReturn *patch =
        bsearch(&key, stack->patched_returns.items, stack->patched_returns.count, sizeof key, compare_patches);
    CHECK(patch);
    return patch->original;
}

bool compiled_frame_above(const JavaStack *stack, void **callee, CompiledFrame *frame) {
    const void *pc = return_address(stack, callee);
    Code *code = code_find(pc);
    if (!code) return false;
    *frame = (CompiledFrame){.code = code, .site = code_find_site(code, pc), .callee = callee};
    CHECK(frame->site);
    return true;
}

bool compiled_frame_of_exit(const JavaStack *stack, const Frame *exit, CompiledFrame *frame) {
    if (exit->kind != FRAME_EXIT || !compiled_frame_above(stack, exit->stub_frame, frame)) return false;
    if (exit->has_registers) frame->registers = stub_saved_registers(exit->stub_frame);
    return true;
}

void compiled_frames_each(JavaStack *stack, void (*visit)(JavaStack *, const CompiledFrame *, void *), void *context) {
    for (const Frame *exit = stack->top_frame; exit; exit = exit->caller) {
        CompiledFrame frame;
        for (bool found = compiled_frame_of_exit(stack, exit, &frame); found;
             found = compiled_frame_step(stack, &frame))
            visit(stack, &frame, context);
    }
}

static Value *location_address(const CompiledFrame *frame, Location location) {
    switch (location.kind) {
    case LOCATION_REGISTER:
        CHECK(frame->registers);
        return location.value < DWARF_XMM0 ? &frame->registers->general[location.value]
                                           : frame->registers->vectors[location.value - DWARF_XMM0];
    case LOCATION_FRAME_POINTER: return (Value *)((char *)compiled_frame_pointer(frame) + location.value);
    case LOCATION_STACK_POINTER: return (Value *)((char *)(frame->callee + 2) + location.value);
    default: UNREACHABLE();
    }
}

Value compiled_frame_read(const CompiledFrame *frame, Location location) {
    switch (location.kind) {
    case LOCATION_SMALL: return (Value){.j = location.value};
    case LOCATION_NUMBER: return (Value){.j = frame->code->numbers[location.value]};
    case LOCATION_OBJECT: return (Value){.ref = frame->code->objects[location.value]};
    default: {
        const void *address = location_address(frame, location);
        if (location.type == T_INT || location.type == T_FLOAT) return (Value){.j = *(const int32_t *)address};
        return *(const Value *)address;
    }
    }
}

uint32_t compiled_frame_visit_roots(const CompiledFrame *frame, RootVisitor *visit) {
    uint32_t moved_count = 0;
    const CodeRoot *roots = &frame->code->roots[frame->site->first_root];
    for (const CodeRoot *root = roots; root < roots + frame->site->root_count; root++) {
        Value *base = location_address(frame, root->base);
        Value *derived = location_address(frame, root->derived);
        Value moved = *base;
        visit(&moved.ref);
        moved_count += moved.j != base->j;
        derived->j += moved.j - base->j;
    }
    return moved_count;
}

typedef struct {
    const Code *code;
    RootVisitor *visit;
    bool has_kept;
} Keeper;

static void keep_object(Keeper *keeper, Object *object) {
    keeper->visit(&object);
    keeper->has_kept = true;
}

static void keep_class(Keeper *keeper, const Class *klass) {
    if (klass->layout.unloadable) keep_object(keeper, class_mirror(klass));
}

static void keep_constant(Keeper *keeper, Location location) {
    if (location.kind == LOCATION_OBJECT) keep_object(keeper, keeper->code->objects[location.value]);
}

void compiled_frame_keep_alive(const CompiledFrame *frame, RootVisitor *visit) {
    const Code *code = frame->code;
    CodeSite *site = &code->sites[frame->site - code->sites];
    if (site->keeps_nothing) return;
    Keeper keeper = {code, visit};
    keep_class(&keeper, code->method->holder);
    for (uint32_t index = site->scope; index != NO_SCOPE; index = code->scopes[index].caller) {
        const CodeScope *scope = &code->scopes[index];
        keep_class(&keeper, scope->method->holder);
        for (int i = 0; i < scope->method->max_locals + scope->stack_depth + scope->lock_count; i++)
            keep_constant(&keeper, code->locations[scope->first_location + i]);
    }
    for (uint32_t i = 0; i < site->virtual_count; i++) {
        const VirtualObject *object = &code->virtuals[site->first_virtual + i];
        keep_class(&keeper, object->klass);
        for (uint32_t field = 0; field < object->field_count; field++)
            keep_constant(&keeper, code->virtual_fields[object->first_field + field].value);
    }
    if (!keeper.has_kept) site->keeps_nothing = true;
}

static void patch_return(JavaStack *stack, void **callee) {
    vec_push(&stack->patched_returns, describe_return(stack, callee));
    callee[1] = (void *)stub_deoptimize_return;
}

static void sort_patches(JavaStack *stack) {
    qsort(stack->patched_returns.items, stack->patched_returns.count, sizeof(PatchedReturn), compare_patches);
}

void compiled_frame_doom(JavaStack *stack, const CompiledFrame *frame) {
    if (is_patched(frame->callee)) return;
    patch_return(stack, frame->callee);
    sort_patches(stack);
}

typedef struct {
    bool (*is_doomed)(const Code *code);
    VEC(void **) callees;
} Doom;

static void collect_doomed(JavaStack *stack, const CompiledFrame *frame, void *context) {
    Doom *doom = context;
    if (!is_patched(frame->callee) && doom->is_doomed(frame->code)) vec_push(&doom->callees, frame->callee);
}

void compiled_frames_doom(JavaStack *stack, bool (*is_doomed)(const Code *code)) {
    Doom doom = {.is_doomed = is_doomed};
    compiled_frames_each(stack, collect_doomed, &doom);
    VEC_EACH (callee, &doom.callees) patch_return(stack, *callee);
    if (doom.callees.count) sort_patches(stack);
    vec_free(&doom.callees);
}

static bool is_invalid(const Code *code) {
    return code->is_invalid;
}

void compiled_frames_doom_invalid(JavaStack *stack) {
    compiled_frames_doom(stack, is_invalid);
}

void **compiled_frames_unwind(JavaStack *stack, void **stub_frame) {
    void **callee = stub_frame;
    CompiledFrame frame;
    while (compiled_frame_above(stack, callee, &frame)) {
        if (frame.site->unwind != UNWIND_POP) {
            if (frame.site->unwind == UNWIND_DEOPTIMIZE && !is_patched(callee)) patch_return(stack, callee);
            break;
        }
        // A frame that runs no more code needs no deoptimizing.
        if (is_patched(callee)) stack->patched_returns.count--;
        callee = compiled_frame_pointer(&frame);
    }
    return callee;
}
