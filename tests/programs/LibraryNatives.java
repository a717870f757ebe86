import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.nio.*;
import java.security.*;
import java.util.*;
import java.util.function.*;

/** The edges of reflection, arrays, Unsafe, method handles and stack inspection, with their messages. */
@SuppressWarnings("removal")
public class LibraryNatives {
    interface Act { Object run() throws Throwable; }
    interface Named { default String name() { return "default"; } }
    @Retention(RetentionPolicy.RUNTIME) @interface Tag { long n() default 7; double d() default 1.5; String s() default "\u20ac"; }
    sealed interface Shape permits Box {}
    record Box(@Tag int side, List<String> labels) implements Shape {}
    abstract static class Partial implements Named {}
    static final class Whole extends Partial { static long count = 5; volatile Object ref; }

    public static double sum(byte b, long l, float f, double d) { return b + l + f + d; }
    public void take(int i, String s) {}

    static void show(String fact, Act act) {
        Object result;
        try {
            result = act.run();
        } catch (Throwable e) {
            result = "throws " + e + (e instanceof InvocationTargetException ? " from " + e.getCause() : "");
        }
        System.out.println(fact + ": " + (result instanceof Object[] all ? Arrays.deepToString(all) : result));
    }

    static long depth(int n) { return n > 0 ? depth(n - 1) : StackWalker.getInstance().walk(s -> s.count()); }

    public static void main(String[] args) throws Throwable {
        Class<?> self = LibraryNatives.class;
        Object it = new LibraryNatives();
        Method take = self.getMethod("take", int.class, String.class);
        Method sum = self.getMethod("sum", byte.class, long.class, float.class, double.class);
        show("widening", () -> sum.invoke(null, (byte) -1, 'a', 1L << 40, 0.5f));
        show("receiver", () -> take.invoke("", 1, ""));
        show("count", () -> take.invoke(it));
        show("null primitive", () -> take.invoke(it, null, ""));
        show("narrowing", () -> take.invoke(it, 1L, ""));
        show("default method", () -> Named.class.getMethod("name").invoke(new Whole()));
        show("getInt of objects", () -> Array.getInt(new Object[1], 0));
        show("getDouble", () -> Array.getDouble(new byte[] {-3}, 0));
        show("set", () -> { Array.set(new String[1], 0, 1); return null; });
        show("setByte", () -> { long[] a = {0}; Array.setByte(a, 0, (byte) -2); return a[0]; });
        show("dimensions", () -> Array.newInstance(int[].class, new int[255]));
        show("negative", () -> Array.newInstance(int.class, 0, -2));
        show("modifiers", () -> int.class.getModifiers() + " " + Named[].class.getModifiers() + " " + Whole.class.getModifiers());
        show("components", () -> Box.class.getRecordComponents());
        show("component type", () -> Box.class.getRecordComponents()[1].getGenericType());
        show("annotation", () -> { Tag t = Box.class.getRecordComponents()[0].getAnnotation(Tag.class); return t.n() + " " + t.d() + " " + (int) t.s().charAt(0); });
        show("parameters", () -> Box.class.getDeclaredConstructors()[0].getParameters());
        show("permitted", () -> Shape.class.getPermittedSubclasses());
        show("nest", () -> Box.class.getNestMembers().length + " " + Box.class.getDeclaringClass() + " " + self.getDeclaredClasses().length);
        for (String name : new String[] {"a.b.C", "", "[", "[V", "[[I", "[Ljava.lang.String;"}) show("forName " + name, () -> Class.forName(name, false, null));

        Field theUnsafe = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) theUnsafe.get(null);
        Field count = Whole.class.getDeclaredField("count");
        show("static field", () -> unsafe.getLong(unsafe.staticFieldBase(count), unsafe.staticFieldOffset(count)));
        for (Class<?> c : new Class<?>[] {Partial.class, int.class, int[].class, Class.class}) show("allocate", () -> unsafe.allocateInstance(c));
        show("swapped copy", () -> { ByteBuffer b = ByteBuffer.allocateDirect(64); int[] a = new int[16]; a[1] = 0x01020304; b.asIntBuffer().put(a); return b.get(4); });

        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType string = MethodType.methodType(String.class);
        show("inherited default", () -> lookup.findVirtual(Partial.class, "name", string).invoke(new Whole()));
        show("interface", () -> lookup.findVirtual(Named.class, "name", string).invoke(new Whole()));
        show("Object through interface", () -> lookup.findVirtual(CharSequence.class, "toString", string).invoke("x"));
        show("null receiver", () -> { try { return lookup.findVirtual(String.class, "trim", string).invoke((String) null); } catch (NullPointerException e) { return "NPE"; } });
        show("array clone", () -> ((int[]) lookup.findVirtual(int[].class, "clone", MethodType.methodType(Object.class)).invoke(new int[3])).length);
        show("no method", () -> lookup.findStatic(self, "absent", string));
        show("not static", () -> { try { return lookup.findStaticGetter(Whole.class, "ref", Object.class); } catch (IllegalAccessException e) { return e.getMessage().split(",")[0]; } });
        show("reveal", () -> lookup.revealDirect(lookup.unreflect(take)));
        show("var handle", () -> lookup.findVarHandle(Whole.class, "ref", Object.class).compareAndSet(new Whole(), null, "x"));
        show("reflective invoke", () -> MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(MethodHandles.zero(int.class), (Object) new Object[0]));

        show("batches", () -> depth(100) - depth(0));
        show("frame", () -> StackWalker.getInstance().walk(s -> s.skip(1).findFirst().map(f -> f.getMethodName() + f.getDescriptor() + f.getFileName()).get()));
        show("caller", () -> StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass());
        show("context", () -> AccessController.doPrivileged((PrivilegedAction<Object>) () -> AccessController.getContext().equals(AccessController.getContext())));
        show("all traces", () -> Thread.getAllStackTraces().get(Thread.currentThread())[0].getMethodName());
        show("intern", () -> new String("\u00e9\0").intern() == "\u00e9\0" && new String("\ud83d\ude00").intern() == "\ud83d\ude00");
    }
}
