// Makes up a Method for invokeBasic and each linkTo method, for each erased descriptor that they are called with.
#include "base/map.h"
#include "runtime/classes/known.h"
#include "runtime/classfile/descriptor.h"
#include "runtime/code/calling_x86_64.h"
#include "runtime/invoke/linkage.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t intrinsics_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    const char *name;
    MethodKind kind;
    Map by_descriptor;
} intrinsics[] = {
    {"invokeBasic", METHOD_INVOKE_BASIC},          {"linkToStatic", METHOD_LINK_TO_STATIC},
    {"linkToSpecial", METHOD_LINK_TO_SPECIAL},     {"linkToVirtual", METHOD_LINK_TO_VIRTUAL},
    {"linkToInterface", METHOD_LINK_TO_INTERFACE}, {"linkToNative", METHOD_LINK_TO_NATIVE},
};

static void append_erased_type(Text *text, const char *descriptor) {
    BasicType type = type_widened(descriptor_type(*descriptor));
    if (type == T_REF) {
        text_append(text, "Ljava/lang/Object;");
    } else {
        text_printf(text, "%c", type_letter(type));
    }
}

// Every reference becomes Object, and every type narrower than int becomes int.
static const Symbol *erase(const Symbol *descriptor) {
    SCOPED_TEXT(text);
    text_append(&text, "(");
    for (const char *at = descriptor->text + 1; *at != ')'; at = descriptor_skip(at)) append_erased_type(&text, at);
    text_append(&text, ")");
    append_erased_type(&text, descriptor_result(descriptor));
    return symbol_intern(text.bytes, text.length);
}

static Method *intrinsic_new(const Method *declaration, MethodKind kind, const Symbol *descriptor) {
    MetaArena *arena = known.MethodHandle->arena;
    bool has_receiver = !method_is_static(declaration);
    int slots = has_receiver + descriptor_parameter_slots(descriptor);
    BasicType *types = meta_array(arena, BasicType, slots + 1);
    int count = 0;
    if (has_receiver) types[count++] = T_REF;
    for (const char *at = descriptor->text + 1; *at != ')'; at = descriptor_skip(at)) {
        types[count++] = descriptor_type(*at);
    }

    Method *method = meta_array(arena, Method, 1);
    *method = (Method){
        .entry = (void *)stub_enter_runtime,
        .holder = known.MethodHandle,
        .name = declaration->name,
        .descriptor = descriptor,
        .argument_types = types,
        .access = (declaration->access & ACC_STATIC) | ACC_FINAL | ACC_NATIVE | ACC_SYNTHETIC,
        .hints = HINT_HIDDEN,
        .argument_slots = slots,
        .max_locals = slots,
        .kind = kind,
        .result_type = descriptor_type(*descriptor_result(descriptor)),
        .table_index = NO_TABLE_INDEX,
    };
    return method;
}

Method *linkage_intrinsic(const Method *declaration, const Symbol *descriptor) {
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++) {
        if (strcmp(intrinsics[i].name, declaration->name->text) != 0) continue;
        const Symbol *erased = erase(descriptor);
        pthread_mutex_lock(&intrinsics_lock);
        MapEntry *entry = map_insert(&intrinsics[i].by_descriptor, (uintptr_t)erased);
        if (!entry->pointer) entry->pointer = intrinsic_new(declaration, intrinsics[i].kind, erased);
        Method *method = entry->pointer;
        pthread_mutex_unlock(&intrinsics_lock);
        return method;
    }
    return NULL;
}
