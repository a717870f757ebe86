// The attributes that the VM recognizes, and where.
#pragma once

#include "runtime/classfile/parser.h"

typedef enum : uint8_t {
    IN_CLASS = 1,
    IN_STATIC_FIELD = 2,
    IN_INSTANCE_FIELD = 4,
    IN_METHOD = 8,
    IN_CODE = 16,
    IN_COMPONENT = 32,
    IN_DECLARATION = IN_CLASS | IN_STATIC_FIELD | IN_INSTANCE_FIELD | IN_METHOD | IN_COMPONENT,
} AttributePlace;

// X(name, places, the first version that has it, whether it may repeat).
#define ATTRIBUTES(X)                                                         \
    X(Code, IN_METHOD, VERSION_OLDEST, false)                                 \
    X(ConstantValue, IN_STATIC_FIELD, VERSION_OLDEST, false)                  \
    X(Exceptions, IN_METHOD, VERSION_OLDEST, true)                            \
    X(MethodParameters, IN_METHOD, VERSION_OLDEST, false)                     \
    X(LineNumberTable, IN_CODE, VERSION_OLDEST, true)                         \
    X(LocalVariableTable, IN_CODE, VERSION_OLDEST, true)                      \
    X(LocalVariableTypeTable, IN_CODE, VERSION_JAVA_5, true)                  \
    X(StackMapTable, IN_CODE, VERSION_JAVA_6, false)                          \
    X(SourceFile, IN_CLASS, VERSION_OLDEST, false)                            \
    X(SourceDebugExtension, IN_CLASS, VERSION_OLDEST, false)                  \
    X(InnerClasses, IN_CLASS, VERSION_OLDEST, false)                          \
    X(EnclosingMethod, IN_CLASS, VERSION_JAVA_5, false)                       \
    X(BootstrapMethods, IN_CLASS, VERSION_JAVA_7, false)                      \
    X(NestHost, IN_CLASS, VERSION_JAVA_11, false)                             \
    X(NestMembers, IN_CLASS, VERSION_JAVA_11, false)                          \
    X(Record, IN_CLASS, VERSION_JAVA_16, false)                               \
    X(PermittedSubclasses, IN_CLASS, VERSION_JAVA_17, false)                  \
    X(Synthetic, IN_DECLARATION & ~IN_COMPONENT, VERSION_OLDEST, true)        \
    X(Deprecated, IN_DECLARATION & ~IN_COMPONENT, VERSION_OLDEST, true)       \
    X(Signature, IN_DECLARATION, VERSION_JAVA_5, false)                       \
    X(RuntimeVisibleAnnotations, IN_DECLARATION, VERSION_JAVA_5, false)       \
    X(RuntimeInvisibleAnnotations, IN_DECLARATION, VERSION_JAVA_5, false)     \
    X(RuntimeVisibleTypeAnnotations, IN_DECLARATION, VERSION_JAVA_5, false)   \
    X(RuntimeInvisibleTypeAnnotations, IN_DECLARATION, VERSION_JAVA_5, false) \
    X(RuntimeVisibleParameterAnnotations, IN_METHOD, VERSION_JAVA_5, false)   \
    X(RuntimeInvisibleParameterAnnotations, IN_METHOD, VERSION_JAVA_5, false) \
    X(AnnotationDefault, IN_METHOD, VERSION_JAVA_5, false)

typedef enum : uint8_t {
    ATTRIBUTE_UNKNOWN,
#define X(name, ...) ATTRIBUTE_##name,
    ATTRIBUTES(X)
#undef X
} AttributeKind;

// ATTRIBUTE_UNKNOWN if class files of this version have no such attribute.
AttributeKind attribute_kind(const Symbol *name, uint16_t major_version);
