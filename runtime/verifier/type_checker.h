// Verification by type checking (JVMS 4.9 and 4.10.1). It touches no object and throws nothing, so it runs without a
// VM.
#pragma once

#include "runtime/classes/class.h"

typedef enum { ANSWER_NO, ANSWER_YES, ANSWER_FAILED } Answer;

typedef struct {
    const Symbol *holder, *name, *descriptor;
} MemberName;

// Everything that the checker asks about other classes, beyond the names of superclasses and direct superinterfaces.
// Names are those of classes and interfaces, never arrays, as the loader of `from` sees them.
typedef struct {
    Answer (*is_interface)(Class *from, const Symbol *name);
    Answer (*is_subclass)(Class *from, const Symbol *name, const Symbol *super);
    // Whether the holder is a superclass of `from`, and the member is protected and declared in another package.
    Answer (*is_protected)(Class *from, const MemberName *member);
} Hierarchy;

typedef enum {
    VERDICT_ACCEPTED,
    VERDICT_VERIFY_ERROR,
    VERDICT_FORMAT_ERROR,
    VERDICT_UNANSWERED, // The hierarchy gave ANSWER_FAILED.
} Verdict;

// Checks every method of a class that has passed format checking. Either kind of error is explained in `message`.
Verdict type_check_class(Class *klass, const Hierarchy *hierarchy, Text *message);
