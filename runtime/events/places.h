// Methods and places in them, as events name them.
//
// These read symbols, so the caller must be running, or hold threads_lock. None collects.
#pragma once

#include "base/events.h"
#include "runtime/classes/class.h"

// An instruction of one inlined copy of a method. An array of them is indexed from 1.
typedef struct {
    const Method *method;
    uint32_t caller; // The index of the call that was inlined, or 0.
    uint32_t copy;
    int32_t bci;
    bool is_loop_header;
} CodeOrigin;

// The instructions from this offset up to the next range's come from one origin.
typedef struct {
    uint32_t offset, origin;
} OriginRange;

// A check that is made before its loop, where it shares a trap with others.
typedef struct {
    uint32_t trap, origin;
    uint32_t reason; // The TrapReason that it had in the loop.
} HoistedCheck;

// One block of the C heap, which belongs to a Code.
typedef struct CodeOrigins {
    CodeOrigin *origins;
    HoistedCheck *hoisted;
    uint32_t hoisted_count, range_count;
    OriginRange ranges[];
} CodeOrigins;

// The method's number. The first call submits its `method` event.
uint32_t places_method_id(const Method *method);
// Before the class is unloaded, since its methods' addresses will be used again.
void places_forget_class(const Class *klass);

// "java.lang.String" or "int[]".
void places_append_class(Text *text, const Class *klass);
// "java.lang.String::length".
void places_append_method(Text *text, const Method *method);

// These add fields to an event.
void places_add_class(Text *json, const char *key, const Class *klass);
void places_add_method(Text *json, const char *id_key, const char *name_key, const Method *method);
// Adds nothing if the class file has no line for it.
void places_add_line(Text *json, const char *key, const Method *method, int bci);
// A negative `bci` is unknown.
void places_add(Text *json, const Method *method, int bci);
// The place of one of an array of origins, with its callers and the copy that it is in.
void places_add_origin(Text *json, const CodeOrigin *origins, uint32_t index);
// An element of a place's `callers`.
void places_add_caller(Text *json, const Method *method, int bci);
