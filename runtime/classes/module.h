// Modules and packages, as the library defines them to the VM.
// Those that take handles check their arguments and throw as the natives of java.lang.Module must.
#pragma once

#include "runtime/classes/class.h"

void module_define(Handle module, bool is_open, Handle version, Handle location, Handle package_names);
void module_set_boot_unnamed(Handle module);
// A null `to` means every unnamed module.
void module_add_reads(Handle from, Handle to);

typedef enum { EXPORT_TO_MODULE, EXPORT_TO_ALL, EXPORT_TO_ALL_UNNAMED } ExportScope;
void module_add_exports(Handle from, Handle package_name, ExportScope scope, Handle to);

// Until this is called, after initPhase2, the boot loader finds only the classes of java.base.
void modules_finish_boot(void);
// Takes one --patch-module value for the boot loader, "module=path:path", before the first class is loaded.
void modules_add_patch(const char *patch);

// NULL for an unnamed module, or one with no version. These never collect.
const Symbol *class_module_name(const Class *klass);
const Symbol *class_module_version(const Class *klass);

// For BootLoader: where a package that the boot loader has a class of came from (null if none), and all their names.
Object *boot_package_location(const Symbol *package_name);
Object *boot_package_names(void);
