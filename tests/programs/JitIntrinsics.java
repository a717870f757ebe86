import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;

/** Library methods that the compiler expands give the same results hot as cold, on good arguments and then on bad ones. */
public class JitIntrinsics {
    interface Step { long run(int i, boolean odd) throws Throwable; }

    static void check(String name, Step step) {
        long sum = 0;
        for (int i = 0; i < 60_000; i++) {
            try {
                sum = sum * 31 + step.run(i, i >= 20_000 && i % 101 == 0);
            } catch (Throwable e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + sum);
    }

    static class Cell implements Cloneable {
        int number;
        long wide;
        Object ref;
        static int shared;
        Cell copy() throws CloneNotSupportedException { return (Cell) clone(); }
    }
    record Pair(int left, String right) {}

    static final VarHandle NUMBER, WIDE, REF, SHARED;
    static final VarHandle ELEMENTS = MethodHandles.arrayElementVarHandle(long[].class);
    static final VarHandle VIEW = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final MethodHandle MAX, LENGTH, SIZE, NEW_PAIR, CHOOSE;
    static MethodHandle[] varying;
    static final String[] WORDS = {"", "a", "kiln", "kilns", "caf\u00e9", "\u20acuro", "\u20acura",
        "x".repeat(70) + "y", "x".repeat(70) + "z", "x".repeat(40) + "\u0101" + "x".repeat(40)};
    static final Object[] THINGS = {"s", 1, 2L, new int[3], new String[2], new Cell(), new ArrayList<>(), new long[1][]};
    static final Class<?>[] TYPES = {String.class, Number.class, int.class, Object[].class, List.class, Object.class, int[].class};

    static {
        try {
            MethodHandles.Lookup l = MethodHandles.lookup();
            NUMBER = l.findVarHandle(Cell.class, "number", int.class);
            WIDE = l.findVarHandle(Cell.class, "wide", long.class);
            REF = l.findVarHandle(Cell.class, "ref", Object.class);
            SHARED = l.findStaticVarHandle(Cell.class, "shared", int.class);
            MAX = l.findStatic(Math.class, "max", MethodType.methodType(int.class, int.class, int.class));
            LENGTH = l.findVirtual(String.class, "length", MethodType.methodType(int.class));
            SIZE = l.findVirtual(List.class, "size", MethodType.methodType(int.class));
            NEW_PAIR = l.findConstructor(Pair.class, MethodType.methodType(void.class, int.class, String.class));
            MethodHandle isEmpty = l.findVirtual(String.class, "isEmpty", MethodType.methodType(boolean.class));
            MethodHandle seven = MethodHandles.dropArguments(MethodHandles.constant(int.class, 7), 0, String.class);
            CHOOSE = MethodHandles.guardWithTest(isEmpty, seven, LENGTH);
            varying = new MethodHandle[] {LENGTH, seven, CHOOSE};
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static String word(int i) { return WORDS[i % WORDS.length]; }

    public static void main(String[] args) {
        check("exact", (i, odd) -> Math.addExact(i, odd ? Integer.MAX_VALUE : 1) + Math.multiplyExact((long) i, 3)
                + Math.subtractExact(5L, i) + Math.negateExact(i) + Math.incrementExact(i) + Math.decrementExact((long) i));
        check("bits", (i, odd) -> Integer.bitCount(i) + Long.numberOfLeadingZeros(i) + Integer.numberOfTrailingZeros(i)
                + Long.reverseBytes(i) + Short.reverseBytes((short) i) + Character.reverseBytes((char) i)
                + Integer.divideUnsigned(-i, odd ? 0 : 7) + Long.remainderUnsigned(-i, 9) + Math.multiplyHigh(-i * 77777777777L, 1L << 50));
        check("floating", (i, odd) -> {
            double x = odd ? -0.0 : (i - 30_000) / 8.0;
            return Double.doubleToLongBits(Math.floor(x) + Math.ceil(x) + Math.rint(x) + Math.sqrt(Math.abs(x)) + Math.pow(x, 2) + x % 3)
                    + Double.doubleToRawLongBits(Math.min(x, 0.0)) + Float.floatToRawIntBits(Math.fma((float) x, 1.1f, Math.max(0f, (float) x)));
        });
        int[] ints = new int[20];
        Object[] objects = {"a", "b", "c", 4};
        check("arraycopy", (i, odd) -> {
            ints[i % 20] = i;
            System.arraycopy(ints, i % 5, ints, i % 7, odd ? 19 : 10);
            return Arrays.hashCode(ints.clone());
        });
        check("reference copies", (i, odd) -> {
            String[] strings = new String[4];
            System.arraycopy(objects, 0, strings, 0, odd ? 4 : 3);
            return Arrays.hashCode(Arrays.copyOf(strings, i % 6)) + Arrays.hashCode(Arrays.copyOfRange(objects, i % 5, 6))
                    + strings.clone().getClass().getName().length();
        });
        check("bad ranges", (i, odd) -> Arrays.copyOfRange(objects, odd ? i % 7 - 1 : 1, 3, String[].class).length
                + Objects.checkIndex(odd ? i % 9 : 1, 4));
        check("reflected arrays", (i, odd) -> Array.getLength(Array.newInstance(odd ? TYPES[i % 7] : String.class, odd ? i % 3 - 1 : 2))
                + Array.getLength(THINGS[odd ? i % 8 : 3]));
        check("classes", (i, odd) -> {
            Class<?> type = TYPES[i % 7];
            Object thing = odd && i % 2 == 0 ? null : THINGS[i % 8];
            return (type.isInstance(thing) ? 1 : 0) + (type.isArray() ? 2 : 0) + (type.isPrimitive() ? 4 : 0) + (type.isInterface() ? 8 : 0)
                    + (type.isAssignableFrom(TYPES[i / 7 % 7]) ? 16 : 0) + (thing.getClass() == Integer.class ? (Integer) thing * 32 : 0)
                    + String.class.cast(odd ? thing : "ab").length() * 64;
        });
        check("identity", (i, odd) -> {
            Object fresh = odd ? null : new Object();
            return System.identityHashCode(fresh) == (odd ? 0 : fresh.hashCode()) && Thread.currentThread().getName().equals("main") ? 1 : 0;
        });
        Reference<Object> weak = new WeakReference<>(objects);
        check("references", (i, odd) -> weak.refersTo(odd ? null : objects) ? weak.get().getClass().getName().length() : 0);
        check("strings", (i, odd) -> {
            String a = word(i), b = word(i / 10);
            return a.compareTo(b) + (a.equals(new String(b.toCharArray())) ? 1000 : 0) + a.indexOf(b) * 7 + a.indexOf('y') * 11
                    + a.indexOf('\u0101') + (a + b).hashCode() + new String(a.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).length()
                    + (odd ? a.charAt(4) : 0) + Arrays.mismatch(a.toCharArray(), b.toCharArray());
        });
        BigInteger big = BigInteger.valueOf(7).pow(300);
        check("big integers", (i, odd) -> big.shiftRight(i % 700).multiply(big.add(BigInteger.valueOf(i))).pow(2).hashCode());
        Cell cell = new Cell();
        long[] longs = new long[4];
        byte[] bytes = new byte[16];
        check("var handles", (i, odd) -> {
            NUMBER.setRelease(cell, i);
            cell.number++;
            NUMBER.compareAndSet(cell, i + i % 2, 5);
            WIDE.getAndAdd(cell, 3L);
            SHARED.setOpaque(Cell.shared + 1);
            VIEW.set(bytes, i % 13, i);
            return cell.number + cell.wide + Cell.shared + bytes[i % 16] + Objects.hashCode(REF.getAndSet(cell, word(i)))
                    + (long) ELEMENTS.compareAndExchange(longs, odd ? 4 : i % 4, longs[i % 4], (long) i) + (int) VIEW.get(bytes, 3);
        });
        check("clones", (i, odd) -> {
            Cell copy = (odd ? new Cell() {} : cell).copy();
            return copy.number++ + copy.wide + Objects.hashCode(copy.ref) + copy.getClass().getName().length();
        });
        check("superclasses", (i, odd) -> String.valueOf(TYPES[i % 7].getSuperclass()).length()
                + (THINGS[i % 8].hashCode() == System.identityHashCode(THINGS[i % 8]) ? 100 : 0));
        ByteBuffer direct = ByteBuffer.allocateDirect(64);
        check("memory copies", (i, odd) -> direct.put(i % 40, bytes).get(i % 31, bytes).put(i % 64, (byte) i).get(17) + bytes[3]);
        ByteBuffer[] buffers = {ByteBuffer.allocate(32), ByteBuffer.allocateDirect(32)};
        AtomicBoolean flag = new AtomicBoolean();
        check("buffers", (i, odd) -> buffers[i % 2].putLong(i % 24, i * 99999999L).getShort(odd ? 31 : i % 30)
                + (flag.getAndSet(i % 3 == 0) ? 1 : 0));
        check("method handles", (i, odd) -> (int) MAX.invokeExact(i, 77) + (int) LENGTH.invokeExact(odd ? (String) null : "abc")
                + (int) SIZE.invokeExact((List) List.of(i)) + ((Pair) NEW_PAIR.invokeExact(i, "p")).left()
                + (int) varying[i % 3].invokeExact(word(i)) + (int) CHOOSE.invokeExact(i > 30_000 ? word(i) : "x") + (Integer) MAX.invoke(i, 3));
        check("boxes", (i, odd) -> {
            Function<Integer, Long> twice = n -> 2L * n;
            Integer small = i % 100, same = i % 100;
            return twice.apply(odd ? null : Integer.valueOf(i)) + (small == same ? 1 : 0);
        });
    }
}
