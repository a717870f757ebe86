// Spells out a Java frame without running Java code.
#include "runtime/classes/module.h"
#include "src/services/services.h"

void frame_append_description(Text *text, const Method *method, int bci) {
    HANDLE_SCOPE;
    const Class *holder = method->holder;
    text_printf(text, "%s.%s(", class_external_name(holder), method->name->text);
    const Symbol *module = class_module_name(holder), *version = class_module_version(holder);
    if (module) text_printf(text, "%s%s%s/", module->text, version ? "@" : "", version ? version->text : "");
    const Symbol *file = class_source_file(holder);
    if (method->access & ACC_NATIVE) {
        text_append(text, "Native Method");
    } else if (!file) {
        text_append(text, "Unknown Source");
    } else {
        int line = method_line_number(method, bci);
        text_append(text, file->text);
        if (line >= 0) text_printf(text, ":%d", line);
    }
    text_append(text, ")");
}
