// The type checker's questions about other classes, and the archive's record of them.
//
// The checker's verdict depends only on the class file, the names of the superclasses and these answers, and asking is
// all that a program can observe of it. So to ask the same questions in the same order, and get the same answers, is to
// verify the class again.
#pragma once

#include "runtime/verifier/type_checker.h"

// Runs the type checker against the loaded classes, or else replays an earlier run's acceptance of the class.
Verdict questions_check_class(Class *klass, Text *message);
