// The library classes that the VM knows by name. All are loaded before any Java code runs, so naming one, or finding
// its members, never collects.
#pragma once

#include "runtime/classes/class.h"

#define KNOWN_CLASSES(X)                                                       \
    X(Object, "java/lang/Object")                                              \
    X(String, "java/lang/String")                                              \
    X(Class, "java/lang/Class")                                                \
    X(Cloneable, "java/lang/Cloneable")                                        \
    X(Serializable, "java/io/Serializable")                                    \
    X(ClassLoader, "java/lang/ClassLoader")                                    \
    X(Module, "java/lang/Module")                                              \
    X(System, "java/lang/System")                                              \
    X(Record, "java/lang/Record")                                              \
    X(Thread, "java/lang/Thread")                                              \
    X(ThreadFields, jdk.thread_fields_class)                                   \
    X(ThreadGroup, "java/lang/ThreadGroup")                                    \
    X(Throwable, "java/lang/Throwable")                                        \
    X(Error, "java/lang/Error")                                                \
    X(LinkageError, "java/lang/LinkageError")                                  \
    X(VirtualMachineError, "java/lang/VirtualMachineError")                    \
    X(OutOfMemoryError, "java/lang/OutOfMemoryError")                          \
    X(StackOverflowError, "java/lang/StackOverflowError")                      \
    X(ClassNotFoundException, "java/lang/ClassNotFoundException")              \
    X(StackTraceElement, "java/lang/StackTraceElement")                        \
    X(Boolean, "java/lang/Boolean")                                            \
    X(Character, "java/lang/Character")                                        \
    X(Float, "java/lang/Float")                                                \
    X(Double, "java/lang/Double")                                              \
    X(Byte, "java/lang/Byte")                                                  \
    X(Short, "java/lang/Short")                                                \
    X(Integer, "java/lang/Integer")                                            \
    X(Long, "java/lang/Long")                                                  \
    X(Reference, "java/lang/ref/Reference")                                    \
    X(SoftReference, "java/lang/ref/SoftReference")                            \
    X(WeakReference, "java/lang/ref/WeakReference")                            \
    X(FinalReference, "java/lang/ref/FinalReference")                          \
    X(PhantomReference, "java/lang/ref/PhantomReference")                      \
    X(Finalizer, "java/lang/ref/Finalizer")                                    \
    X(AccessibleObject, "java/lang/reflect/AccessibleObject")                  \
    X(ReflectField, "java/lang/reflect/Field")                                 \
    X(ReflectMethod, "java/lang/reflect/Method")                               \
    X(ReflectConstructor, "java/lang/reflect/Constructor")                     \
    X(MethodAccessorImpl, "jdk/internal/reflect/MethodAccessorImpl")           \
    X(ConstructorAccessorImpl, "jdk/internal/reflect/ConstructorAccessorImpl") \
    X(MethodHandle, "java/lang/invoke/MethodHandle")                           \
    X(DirectMethodHandle, "java/lang/invoke/DirectMethodHandle")               \
    X(VarHandle, "java/lang/invoke/VarHandle")                                 \
    X(MethodType, "java/lang/invoke/MethodType")                               \
    X(LambdaForm, "java/lang/invoke/LambdaForm")                               \
    X(MemberName, "java/lang/invoke/MemberName")                               \
    X(ResolvedMethodName, "java/lang/invoke/ResolvedMethodName")               \
    X(MethodHandleNatives, "java/lang/invoke/MethodHandleNatives")             \
    X(CallSite, "java/lang/invoke/CallSite")                                   \
    X(Buffer, "java/nio/Buffer")

// Fields that the VM adds to library classes that do not declare them: X(class, name, descriptor). A "J" field holds a
// C pointer or a number.
#define INJECTED_FIELDS(X)                           \
    X(Class, vmclass, "J")                           \
    X(Class, kept, "[Ljava/lang/Object;")            \
    X(Class, protectionDomain, "Ljava/lang/Object;") \
    X(Class, signers, "[Ljava/lang/Object;")         \
    X(ClassLoader, vmloader, "J")                    \
    X(ClassLoader, kept, "[Ljava/lang/Object;")      \
    X(Module, vmmodule, "J")                         \
    X(MemberName, vmindex, "J")                      \
    X(ResolvedMethodName, vmtarget, "J")             \
    X(ResolvedMethodName, vmholder, "Ljava/lang/Object;")

typedef struct {
#define X(id, name) Class *id;
    KNOWN_CLASSES(X)
#undef X
    Class *primitives[T_COUNT]; // With void at T_VOID.
    Class *arrays[T_COUNT];     // Of each primitive type, with Object[] at T_REF.
} KnownClasses;

extern KnownClasses known;

// Loads the classes above from the JDK's image and gives them mirrors, on an attached thread. Returns NULL, or a
// message for the user.
const char *known_classes_load(const char *java_home, const char *boot_class_path_append);

// The offset of a known class's field, which may be static, inherited or injected. A missing member is fatal.
uint32_t known_field_offset(const Class *klass, const char *name);
Method *known_method(const Class *klass, const char *name, const char *descriptor);
#define OFFSET(id, field) ONCE(known_field_offset(known.id, #field))
#define KNOWN_METHOD(id, name, descriptor) ONCE(known_method(known.id, name, descriptor))

static inline Class *mirror_class(const Object *mirror) {
    return OBJECT_FIELD(Class *const, mirror, OFFSET(Class, vmclass));
}
