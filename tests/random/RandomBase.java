import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/**
 * What the bytecode programs share. Like theirs, its name lets it be compiled, so they have compiled callees that cost
 * one compile for a whole process. A method whose name starts with "far" is never inlined.
 */
abstract class RandomBase extends Program {
    static final int LENGTH = 16;
    static final int[] INT_EDGES = new int[LENGTH];
    static final long[] LONG_EDGES = new long[LENGTH];
    static final float[] FLOAT_EDGES = new float[LENGTH];
    static final double[] DOUBLE_EDGES = new double[LENGTH];
    static final VarHandle LONG_ELEMENT = MethodHandles.arrayElementVarHandle(long[].class);
    static final VarHandle FLOAT_ELEMENT = MethodHandles.arrayElementVarHandle(float[].class);
    static final VarHandle BYTE_ELEMENT = MethodHandles.arrayElementVarHandle(byte[].class);
    static final VarHandle CHAR_ELEMENT = MethodHandles.arrayElementVarHandle(char[].class);
    static final VarHandle SHORT_ELEMENT = MethodHandles.arrayElementVarHandle(short[].class);
    static final VarHandle NODE_ELEMENT = MethodHandles.arrayElementVarHandle(Node[].class);
    static final Unsafe UNSAFE;
    static final long X_OFFSET, Y_OFFSET, NEXT_OFFSET;

    static boolean staticBoolean;
    static byte staticByte;
    static char staticChar;
    static short staticShort;
    volatile long volatileLong;
    volatile double volatileDouble;

    static {
        for (int i = 0; i < LENGTH; i++) {
            INT_EDGES[i] = (int) (LONG_EDGES[i] = EDGES[i % EDGES.length]);
            FLOAT_EDGES[i] = (float) (DOUBLE_EDGES[i] = REAL_EDGES[i % REAL_EDGES.length]);
        }
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
            X_OFFSET = UNSAFE.objectFieldOffset(Node.class.getDeclaredField("x"));
            Y_OFFSET = UNSAFE.objectFieldOffset(Node.class.getDeclaredField("y"));
            NEXT_OFFSET = UNSAFE.objectFieldOffset(Node.class.getDeclaredField("next"));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Plain implements Op {
        public int apply(int v) {
            return v * 3 + 1;
        }
    }

    static final class Counting extends Plain {
        @Override
        public int apply(int v) {
            return v ^ shared++;
        }
    }

    static final class Allocating implements Op {
        Node last;

        public int apply(int v) {
            last = new Node(v, null);
            return v >> 1;
        }

        @Override
        public int twice(int v) {
            return 100 / (v | 1);
        }
    }

    record Holder(Op op) {}

    RandomBase() {
        staticBoolean = false;
        staticShort = staticByte = 0;
        staticChar = 0;
    }

    @Override
    int arrayLength(boolean isLong) {
        return LENGTH;
    }

    @Override
    Object receiver(int kind) {
        return kind % 3 == 0 ? new Plain() : kind % 3 == 1 ? new Counting() : new Allocating();
    }

    /** Some of the results of these two are known to a caller that has inlined them. */
    static int classify(int v) {
        return v < 0 ? -1 : (v & 3) == 0 ? 0 : v > 40 ? 1 : v;
    }

    static Node find(int v, Node node) {
        return (v & 3) == 0 ? null : (v & 4) == 0 ? node : new Node(v, node);
    }

    int farAllocate(int v) {
        garbage = new int[v & 63];
        return v + 1;
    }

    static Node farNode(int v, Node next) {
        return new Node(v, next);
    }

    static int farThrow(int v, Node node) {
        if ((v & 7) == 3) throw new Failure(node);
        return v;
    }

    long farIntegers(int a, long b, Node c, int d, int e, long f, int g, int h, Node i, int j, long k, int l,
            Node m, int n, long o, Node p) {
        garbage = new int[3];
        return a + 3 * b + 5L * c.x + 7L * d + 9L * e + 11 * f + 13L * g + 15L * h + 17L * i.x + 19L * j
                + 21 * k + 23L * l + 25L * m.x + 27L * n + 29 * o + 31L * p.x;
    }

    static long farReals(float a, double b, float c, double d, int e, double f, float g, double h, double i,
            float j, double k, float l) {
        return bits(a) + 3 * bits(b) + 5 * bits(c) + 7 * bits(d) + e + 9 * bits(f) + 11 * bits(g) + 13 * bits(h)
                + 15 * bits(i) + 17 * bits(j) + 19 * bits(k) + 21 * bits(l);
    }
}
