// Tells jcmd, jstack, jmap and other tools that attach to a running VM that kiln cannot serve them.
#pragma once

#include "base/common.h"

// Call this on SIGQUIT. Returns whether such a tool has sent the signal, and so has been given its answer.
bool attach_refuse_waiting_tool(void);
