// Which access flags go together (JVMS 4.1, 4.5 and 4.6), with the leeway that old compilers need.
#include "runtime/classfile/parse/reader.h"

enum {
    VISIBILITY = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED,
    CLASS_FLAGS =
        ACC_PUBLIC | ACC_FINAL | ACC_SUPER | ACC_INTERFACE | ACC_ABSTRACT | ACC_SYNTHETIC | ACC_ANNOTATION | ACC_ENUM,
    FIELD_FLAGS = VISIBILITY | ACC_STATIC | ACC_FINAL | ACC_VOLATILE | ACC_TRANSIENT | ACC_SYNTHETIC | ACC_ENUM,
    METHOD_FLAGS = VISIBILITY | ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_BRIDGE | ACC_VARARGS | ACC_NATIVE |
                   ACC_ABSTRACT | ACC_STRICT | ACC_SYNTHETIC,
};

static bool has_all(uint16_t access, uint16_t wanted) {
    return (access & wanted) == wanted;
}

static bool has_one_visibility_at_most(uint16_t access) {
    return __builtin_popcount(access & VISIBILITY) <= 1;
}

// The flags, if they mean anything in this version.
static uint16_t since_java_5(const Parser *parser, uint16_t access) {
    return parser->version >= VERSION_JAVA_5 ? access : 0;
}

uint16_t check_class_access(Parser *parser, uint16_t access) {
    if ((access & ACC_MODULE) && parser->version >= VERSION_JAVA_9) {
        parser_fail(parser, "NoClassDefFoundError", "%s is not a class because access_flag ACC_MODULE is set",
                    parser->class_name);
    }
    access &= CLASS_FLAGS;
    if ((access & ACC_INTERFACE) && parser->version < VERSION_JAVA_6) access |= ACC_ABSTRACT;
    bool is_legal = access & ACC_INTERFACE
                        ? (access & ACC_ABSTRACT) && !(access & since_java_5(parser, ACC_SUPER | ACC_ENUM))
                        : !(access & since_java_5(parser, ACC_ANNOTATION));
    if (parser->is_strict && (!is_legal || has_all(access, ACC_ABSTRACT | ACC_FINAL))) {
        parser_fail(parser, "ClassFormatError", "Illegal class modifiers in class %s: 0x%X", parser->class_name,
                    access);
    }
    return access;
}

uint16_t check_field_access(Parser *parser, uint16_t access) {
    access &= FIELD_FLAGS;
    bool is_legal = has_one_visibility_at_most(access) && !has_all(access, ACC_FINAL | ACC_VOLATILE);
    if (class_is_interface(parser->klass)) {
        is_legal = is_legal && has_all(access, ACC_PUBLIC | ACC_STATIC | ACC_FINAL) &&
                   !(access & (ACC_TRANSIENT | since_java_5(parser, ACC_ENUM)));
    }
    if (!is_legal) {
        parser_fail(parser, "ClassFormatError", "Illegal field modifiers in class %s: 0x%X", parser->class_name,
                    access);
    }
    return access;
}

static bool is_legal_abstract(const Parser *parser, uint16_t access) {
    uint16_t strict = parser->version < VERSION_JAVA_17 ? ACC_STRICT : 0;
    uint16_t forbidden = ACC_FINAL | ACC_NATIVE | ACC_PRIVATE | ACC_STATIC;
    return !(access & ACC_ABSTRACT) || !(access & (forbidden | since_java_5(parser, ACC_SYNCHRONIZED | strict)));
}

static bool is_legal_in_interface(const Parser *parser, uint16_t access) {
    if (parser->version < VERSION_JAVA_8) {
        return has_all(access, ACC_PUBLIC | ACC_ABSTRACT) && !(access & since_java_5(parser, ACC_PROTECTED));
    }
    return !(access & ACC_PUBLIC) != !(access & ACC_PRIVATE) &&
           !(access & (ACC_PROTECTED | ACC_FINAL | ACC_NATIVE | ACC_SYNCHRONIZED));
}

uint16_t check_method_access(Parser *parser, uint16_t access, const Symbol *name) {
    access &= METHOD_FLAGS;
    if (name == SYMBOL("<clinit>")) {
        if (parser->version < VERSION_JAVA_7) return ACC_STATIC;
        if (!(access & ACC_STATIC)) REJECT(parser, "Method <clinit> is not static");
        return access & (ACC_STATIC | ACC_STRICT);
    }
    if (!parser->is_strict) return access;
    bool in_interface = class_is_interface(parser->klass);
    bool is_legal = is_legal_abstract(parser, access) &&
                    (in_interface ? is_legal_in_interface(parser, access) : has_one_visibility_at_most(access));
    if (name == SYMBOL("<init>")) {
        if (in_interface) REJECT(parser, "Interface cannot have a method named <init>");
        uint16_t forbidden = ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_NATIVE | ACC_ABSTRACT;
        is_legal = is_legal && !(access & (forbidden | since_java_5(parser, ACC_BRIDGE)));
    }
    if (!is_legal) {
        parser_fail(parser, "ClassFormatError", "Method %s in class %s has illegal modifiers: 0x%X", name->text,
                    parser->class_name, access);
    }
    return access;
}
