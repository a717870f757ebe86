// Parsed classes in the archive. An item holds numbers and the names of the class and its members. Everything else,
// string constants included, is an offset into the class file, which the loader hands over in every run.
#pragma once

#include "runtime/classes/saved/archive.h"
#include "runtime/classfile/parser.h"

// Gives the same result as classfile_parse. It also sets the class's archive_key if the class is in the archive or has
// been added, which it is only if the bytes were read from a file.
bool saved_class_parse(const ParseRequest *request, Arena *arena, ClassFile *file);

// As image_read_class. It spares the faults on the image's index.
const uint8_t *saved_class_read_image(const Symbol *module, const Symbol *name, size_t *length);

// Puts the symbols of these UTF8 entries into an item, and later into the pool, which spares interning them.
void saved_texts_put(const Pool *pool, const uint16_t *indices, uint32_t count);
bool saved_texts_take(ItemReader *item, Pool *pool);
