// Gets pages from the kernel on another thread, shortly before a space needs them.
#pragma once

#include "gc/spaces/spaces.h"

// Asks for the first so many bytes of a space, to the nearest huge page. The world must be stopped.
void pretouch_request(Space *space, size_t bytes);
// If pages beyond `kept` were asked for, ends the request, so that none arrives after it has been given back.
void pretouch_withdraw(Space *space, char *kept);
// Called at each claim in Eden. Touches a page or a few if the next collection would otherwise have to.
void pretouch_keep_pace(void);
// Keeps the thread from taking a core away from a collection. No other call may come between these two.
void pretouch_suspend(void);
void pretouch_resume(void);
// Whether the latest request for the space has been met.
bool pretouch_is_done(const Space *space);
