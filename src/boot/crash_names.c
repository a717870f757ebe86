// Names native code for the crash report. dladdr knows only exported functions, so this reads the file's symbol table.
#include "src/boot/boot.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool name_in_image(const char *image, uintptr_t address, char *name, size_t size) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        if (section->sh_type != SHT_SYMTAB && section->sh_type != SHT_DYNSYM) continue;
        const Elf64_Sym *symbols = (const Elf64_Sym *)(image + section->sh_offset);
        const char *strings = image + sections[section->sh_link].sh_offset;
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + (section->sh_size / sizeof *symbol); symbol++) {
            uintptr_t offset = address - symbol->st_value;
            if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || offset >= symbol->st_size) continue;
            return snprintf(name, size, "%s+0x%zx ", strings + symbol->st_name, offset) > 0;
        }
    }
    return false;
}

// Leaves `name` alone if no function of the file holds the address.
static void name_in_file(const char *path, uintptr_t address, char *name, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    size_t length = (size_t)lseek(file, 0, SEEK_END);
    void *image = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED) return;
    name_in_image(image, address, name, size);
    munmap(image, length);
}

void crash_name_address(const void *address, char *name, size_t size) {
    Dl_info info;
    struct link_map *library = NULL;
    if (!dladdr1(address, &info, (void **)&library, RTLD_DL_LINKMAP)) {
        (void)snprintf(name, size, "?");
        return;
    }
    uintptr_t offset = (uintptr_t)address - library->l_addr;
    char function[256] = "";
    name_in_file(*library->l_name ? library->l_name : "/proc/self/exe", offset, function, sizeof function);
    (void)snprintf(name, size, "%s(%s+0x%zx)", function, basename(info.dli_fname), offset);
}
