import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.math.BigInteger;
import java.util.List;
import java.util.function.IntToLongFunction;

/** Each part's compiled code relies on something that the property "changed" makes untrue for that part alone. */
public class Premises {
    static boolean isChanged(String part) {
        return part.equals(System.getProperty("changed"));
    }

    static int twice(int value) { return 2 * value; }

    static int thrice(int value) { return 3 * value; }

    static MethodHandle handle(boolean isOther) {
        try {
            MethodType type = MethodType.methodType(int.class, int.class);
            return MethodHandles.lookup().findStatic(Premises.class, isOther ? "thrice" : "twice", type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Aliases {
        static final int[] FIRST = new int[4], SECOND = isChanged("aliases") ? FIRST : new int[4];

        static long hot(int i) {
            FIRST[0] = i;
            SECOND[0] = -1;
            return FIRST[0] + (FIRST == SECOND ? 100 : 0);
        }
    }

    static class Sharing {
        static final Object FIRST = new Object(), SECOND = isChanged("sharing") ? new Object() : FIRST;

        static long hot(int i) { return FIRST == SECOND ? i : -i; }
    }

    static class Elements {
        static final List<Integer> LIST = List.of(1, 2, isChanged("elements") ? 4 : 3);

        static long hot(int i) { return (long) LIST.get(2) * i; }
    }

    static class Mirrors {
        static final Class<?> TYPE = isChanged("mirrors") ? Long.class : Integer.class;

        static long hot(int i) { return TYPE.isInstance(i) ? 1 : 2; }
    }

    static class Handles {
        static final MethodHandle HANDLE = handle(isChanged("handles"));

        static long hot(int i) throws Throwable { return (int) HANDLE.invokeExact(i); }
    }

    static class Sites {
        static final MutableCallSite SITE = new MutableCallSite(handle(false));
        static final MethodHandle INVOKER = SITE.dynamicInvoker();

        static long hot(int i) throws Throwable { return (int) INVOKER.invokeExact(i); }

        static long run(int i) throws Throwable {
            if (i == 2500 && isChanged("sites")) SITE.setTarget(handle(true));
            return hot(i);
        }
    }

    static class Shape {
        int sides() { return 3; }
    }

    static class Square extends Shape {
        @Override
        int sides() { return 4; }

        static Object make() { return new Square(); }
    }

    static class Hierarchy {
        static Shape shape = new Shape();

        static long hot(int i) { return (long) shape.sides() * i; }

        static long run(int i) {
            if (i == 0 && isChanged("early") || i == 2500 && isChanged("late")) shape = (Shape) Square.make();
            return hot(i);
        }
    }

    /** The tables and libraries behind these intrinsics are set up on first use. */
    static class Library {
        static long hot(int i) {
            BigInteger number = BigInteger.valueOf(i + 3).pow(40);
            return (long) (1000 * Math.exp(i / 999.0) + StrictMath.cbrt(i)) + number.multiply(number).bitLength();
        }
    }

    /** The program's own string is the interned one, unless the literal is resolved too soon. */
    static class Literals {
        static String own;

        static long hot(int i) { return i < 200 ? 0 : own == "made at run time" ? 1 : 2; }

        static long run(int i) {
            if (i == 100) (own = String.join(" ", "made", "at", "run", "time")).intern();
            return hot(i);
        }
    }

    /** Two loaders define this class, and each copy has its own constant. */
    public static class Twin implements IntToLongFunction {
        static final int FACTOR = Integer.getInteger("factor");
        static long total;

        static long hot(int i) { return total += (long) FACTOR * i; }

        @Override
        public long applyAsLong(int i) { return hot(i); }
    }

    static IntToLongFunction twin(int factor) throws IOException, ReflectiveOperationException {
        System.setProperty("factor", Integer.toString(factor));
        try (InputStream file = Premises.class.getResourceAsStream("Premises$Twin.class")) {
            byte[] bytes = file.readAllBytes();
            Class<?> copy = new ClassLoader() {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            }.define();
            return (IntToLongFunction) copy.getConstructor().newInstance();
        }
    }

    interface Part {
        long run(int i) throws Throwable;
    }

    public static void main(String[] arguments) throws Throwable {
        IntToLongFunction first = twin(isChanged("twins") ? 7 : 5), second = twin(isChanged("twins") ? 5 : 7);
        Part[] parts = {
            Aliases::hot, Sharing::hot, Elements::hot, Mirrors::hot, Handles::hot, Sites::run, Hierarchy::run,
            Library::hot, Literals::run, first::applyAsLong, second::applyAsLong,
        };
        for (Part part : parts) {
            long sum = 0;
            for (int i = 0; i < 3000; i++) sum = sum * 31 + part.run(i);
            System.out.println(sum);
        }
    }
}
