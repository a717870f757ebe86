import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * What the random programs share, and their driver: {@code Program NAME...} prints a line for each program.
 *
 * <p>A program is called with tame inputs until it is compiled. Then each phase disturbs the inputs in one way, to make
 * a kind of guess fail. Some programs also have a habit, a disturbance that is in the profile from the start.
 * Each phase prints a digest of all that its calls returned, threw and stored, and how many threw.
 */
public abstract class Program {
    private static final int WARM_UP_CALLS = 256, PHASES = 4, PHASE_CALLS = 8, LONG_LOOP = 800;
    static final long[] EDGES = {
        0, 1, -1, 255, 65536, 1 << 30, Integer.MAX_VALUE, Integer.MAX_VALUE - 2, Integer.MIN_VALUE,
        Integer.MIN_VALUE + 2, 1L << 32, Long.MAX_VALUE, Long.MAX_VALUE - 2, Long.MIN_VALUE,
    };
    static final double[] REAL_EDGES = {
        0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, 0x1p31, -0x1p31, 0x1p63, -0x1p63, 1e-320, 2.5, -0.5, Double.NaN,
    };

    enum Disturbance { EDGES, TRIPS, INDICES, SHORT_ARRAYS, NULLS, ALIASES, CLASSES, RARE_PATHS, LONG_LOOPS }

    interface Op {
        int apply(int v);

        default int twice(int v) {
            return apply(apply(v));
        }
    }

    static class Node implements Cloneable {
        int x;
        long y;
        double d;
        float f;
        boolean z;
        byte b;
        char c;
        short s;
        Node next;

        Node(int x, Node next) {
            this.x = x;
            this.next = next;
        }

        Node nextOrSelf() {
            return next == null ? this : next;
        }

        Node copy() {
            try {
                return (Node) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final class Leaf extends Node {
        Leaf(int x) {
            super(x, null);
        }

        @Override
        Node nextOrSelf() {
            return this;
        }
    }

    /** A value with shared constants, as Optional is. */
    static final class Span {
        static final Span EMPTY = new Span(0, null), UNIT = new Span(1, null);
        final int size;
        final Node node;
        int uses;

        Span(int size, Node node) {
            this.size = size;
            this.node = node;
            uses = size + 2;
        }
    }

    @SuppressWarnings("serial")
    static final class Failure extends RuntimeException {
        final Node node;

        Failure(Node node) {
            super(null, null, false, false);
            this.node = node;
        }
    }

    static final VarHandle INT_VIEW = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    static final VarHandle LONG_VIEW = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle INT_ELEMENT = MethodHandles.arrayElementVarHandle(int[].class);
    static final VarHandle NODE_X = nodeField("x", int.class), NODE_NEXT = nodeField("next", Node.class);
    static final MethodHandle CHOICE = choice();

    static int shared;
    volatile int published;
    int length, x, n, m, small, low, offset, scale, divisor, trigger, many, count;
    long wide;
    float single;
    double real;
    boolean flag, rare;
    int[] ints, otherInts;
    int[][] grid;
    long[] longs;
    float[] floats;
    double[] doubles;
    byte[] bytes;
    char[] chars;
    short[] shorts;
    boolean[] booleans;
    Node[] nodes;
    Object[] objects, things;
    Node head;
    Object thing, kept, garbage;
    Op op;
    Op[] ops;
    String text;
    private final StringBuilder report = new StringBuilder();
    private SplittableRandom random;
    private int argument, usualReceivers, firstKind, usualKinds;
    private Disturbance habit;

    abstract long test(int p, Node node);

    /** The class of each kind is loaded only when it is first asked for. */
    abstract Object receiver(int kind);

    /** Only a long loop reaches the widest vector instructions. */
    int arrayLength(boolean isLong) {
        return isLong ? 160 : 48;
    }

    /** A name is "Random", the seed, and for one of the shrinker's attempts "_" and a number. */
    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) {
            int seed = Integer.parseInt(name.substring("Random".length()).split("_")[0]);
            try {
                System.out.println(((Program) Class.forName(name).getDeclaredConstructor().newInstance()).run(seed));
            } catch (LinkageError e) {
                System.out.println("rejected: " + e.toString().replace('\n', ' '));
            }
        }
    }

    private static VarHandle nodeField(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(Node.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** A handle for {@code (i, node) -> (i & 1) != 0 ? node.y : 0}. */
    private static MethodHandle choice() {
        MethodType type = MethodType.methodType(long.class, int.class, Node.class);
        MethodHandle isOdd = MethodHandles.explicitCastArguments(
                MethodHandles.identity(boolean.class), MethodType.methodType(boolean.class, int.class));
        MethodHandle getter = nodeField("y", long.class).toMethodHandle(VarHandle.AccessMode.GET);
        return MethodHandles.guardWithTest(
                isOdd, MethodHandles.dropArguments(getter, 0, int.class), MethodHandles.empty(type));
    }

    private String run(int seed) {
        random = new SplittableRandom(seed);
        shared = 0;
        length = arrayLength(random.nextInt(4) == 0);
        usualReceivers = 1 + random.nextInt(3);
        firstKind = random.nextInt(8);
        usualKinds = 1 << random.nextInt(4);
        habit = random.nextBoolean() ? null : random.nextBoolean() ? Disturbance.EDGES : anyDisturbance();
        if (random.nextInt(3) == 0) phase(Disturbance.LONG_LOOPS, 1);
        if (random.nextInt(3) == 0) phase(anyDisturbance(), PHASE_CALLS);
        phase(null, WARM_UP_CALLS);
        // These fail guesses in the middle of a method, where a frame has the most to restore.
        if (random.nextBoolean()) phase(Disturbance.RARE_PATHS, PHASE_CALLS);
        for (int i = 0; i < PHASES; i++) phase(anyDisturbance(), PHASE_CALLS);
        return report.toString();
    }

    private Disturbance anyDisturbance() {
        return Disturbance.values()[random.nextInt(Disturbance.values().length)];
    }

    private void phase(Disturbance disturbance, int calls) {
        long digest = 0;
        int thrown = 0;
        for (int call = 0; call < calls; call++) {
            boolean isDisturbed = disturbance != null && call % 4 == 0;
            if (call % 32 == 0 || disturbance != null && call % 4 < 2) resetHeap();
            resetScalars();
            if (isDisturbed) disturb(disturbance);
            else if (habit != null && call % 32 >= (habit == Disturbance.EDGES ? 8 : 29)) disturb(habit);
            try {
                digest = mix(digest, test(argument, head));
            } catch (RuntimeException e) {
                digest = mix(digest, describe(e));
                thrown++;
            }
            digest = mix(digest, digest(kept));
            if (call % 32 == 31 || disturbance != null && call % 4 % 3 == 0) digest = mix(digest, digestHeap());
        }
        Object label = disturbance == null ? "TAME" : disturbance;
        report.append(label).append('=').append(Long.toHexString(digest)).append('/').append(thrown).append(' ');
    }

    private void resetScalars() {
        argument = random.nextInt(60) - 6;
        x = random.nextBoolean() ? argument + random.nextInt(5) - 2 : random.nextInt(200) - 100;
        n = 6 + random.nextInt(7);
        m = 1 + random.nextInt(12);
        small = 1 + random.nextInt(3);
        low = 0;
        offset = random.nextInt(8);
        scale = 2;
        divisor = 5;
        trigger = -9;
        many = 30;
        wide = random.nextLong() >> random.nextInt(64);
        real = random.nextDouble() * 200 - 100;
        single = (float) real / 3;
        flag = random.nextBoolean();
        rare = false;
    }

    void resetHeap() {
        ints = new int[length];
        otherInts = new int[length];
        grid = new int[8][length];
        longs = new long[length];
        floats = new float[length];
        doubles = new double[length];
        bytes = new byte[length];
        chars = new char[length];
        shorts = new short[length];
        booleans = new boolean[length];
        nodes = new Node[length];
        objects = new Object[length];
        for (int i = 0; i < length; i++) {
            long bits = longs[i] = random.nextLong();
            ints[i] = grid[i & 7][i] = (int) bits >> i;
            otherInts[i] = bytes[i] = (byte) bits;
            doubles[i] = floats[i] = ints[i] / 8f;
            chars[i] = (char) (shorts[i] = (short) (bits >> 8));
            booleans[i] = bits < 0;
            objects[i] = nodes[i] = new Node(i, i % 4 == 0 ? null : nodes[i - 1]);
        }
        grid[2] = ints;
        thing = head = nodes[3];
        kept = null;
        text = "0123456789abcdef".repeat(length / 16);
        ops = new Op[4];
        for (int i = 0; i < ops.length; i++) op = ops[i] = (Op) receiver(i % usualReceivers);
        Object[] kinds = {head, otherInts, op, 7, nodes, text, new Leaf(1), grid};
        things = new Object[8];
        for (int i = 0; i < things.length; i++) things[i] = kinds[(firstKind + i % usualKinds) % kinds.length];
    }

    private long edge() {
        return EDGES[random.nextInt(EDGES.length)];
    }

    void disturb(Disturbance disturbance) {
        int i = random.nextInt(12);
        switch (disturbance) {
            case EDGES -> {
                ints[i] = x = (int) edge();
                if (i % 4 != 0) argument = i % 2 == 0 ? x + 1 : (int) edge();
                longs[i] = wide = edge();
                doubles[i] = real = REAL_EDGES[random.nextInt(REAL_EDGES.length)];
                floats[i] = single = (float) real;
                divisor = i % 3 - 1;
            }
            case TRIPS -> {
                n = i < 8 ? i / 2 - 2 : i * 2;
                m = random.nextInt(20) - 3;
            }
            case INDICES -> {
                if (i % 3 == 0) low = -1;
                if (i % 3 == 1) offset = i < 6 ? 30 + i : (int) edge();
                if (i % 3 == 2) scale = i < 6 ? 3 - i : (int) edge();
            }
            case SHORT_ARRAYS -> {
                int less = random.nextInt(i < 6 ? 14 : length);
                if (i % 2 == 0) ints = Arrays.copyOf(ints, less);
                if (i % 3 == 0) nodes = Arrays.copyOf(nodes, less);
                if (i % 2 == 1) otherInts = grid[i & 7] = new int[less];
                bytes = Arrays.copyOf(bytes, less);
            }
            case NULLS -> {
                if (i % 4 == 0) otherInts = null;
                if (i % 4 == 1) head = null;
                if (i % 4 == 2) n = 0;
                thing = things[i & 7] = nodes[i] = null;
                grid[i & 7] = null;
                ops[i & 3] = null;
            }
            case ALIASES -> {
                otherInts = grid[i & 7] = grid[1] = ints;
                objects = nodes;
                head.next = nodes[i] = nodes[i + 1] = head;
            }
            case CLASSES -> {
                op = ops[i & 3] = (Op) receiver(i / 2);
                head = nodes[i] = new Leaf(i);
                thing = things[i & 7] = new Object[] {i, op, ints, nodes, "text", 1.5}[i % 6];
                if (i % 2 == 0) objects = new Leaf[length];
                text = text.replace('7', '\u20ac');
            }
            case RARE_PATHS -> {
                rare = i % 3 != 0;
                trigger = i;
            }
            case LONG_LOOPS -> {
                many = i < 6 ? LONG_LOOP : LONG_LOOP / 4;
                trigger = i;
            }
        }
    }

    long digestHeap() {
        int[] parts = {
            shared, published, count, Arrays.hashCode(ints), Arrays.hashCode(otherInts), Arrays.deepHashCode(grid),
            Arrays.hashCode(longs), Arrays.hashCode(floats), Arrays.hashCode(doubles), Arrays.hashCode(bytes),
            Arrays.hashCode(chars), Arrays.hashCode(shorts), Arrays.hashCode(booleans),
        };
        long digest = mix(Arrays.hashCode(parts), digest(head));
        for (Node node : nodes) digest = mix(digest, digest(node));
        for (Object object : objects) digest = mix(digest, object instanceof Node node ? node.x : digest(object));
        return digest;
    }

    private static long describe(RuntimeException e) {
        if (e instanceof Failure failure) return digest(failure.node);
        // HotSpot breaks off its message if it loses track of where a null came from, as when a loop swaps operands.
        String text = e.toString(), brokenEnd = " because \"";
        long digest = (text.endsWith(brokenEnd) ? text.replace(brokenEnd, "") : text).hashCode();
        for (StackTraceElement frame : e.getStackTrace()) digest = mix(digest, frame.getLineNumber());
        return digest;
    }

    static long digest(Object object) {
        if (object instanceof int[] array) return Arrays.hashCode(array);
        if (object instanceof Number) return object.hashCode();
        if (!(object instanceof Node node)) return object == null ? 0 : 1;
        long link = node.next == null ? 0 : node.next == node ? 1 : node.next.x + (node.next.next == node ? 2 : 3);
        long narrow = node.b + 31 * (node.c + 31 * (node.s + (node.z ? 31 : 0)));
        return node.x + 31 * (node.y + 31 * (bits(node.d) + 31 * (bits(node.f) + 31 * (narrow + 31 * link))));
    }

    /** Always interpreted. Math's last bit is the VM's choice, so programs use only how they differ from this. */
    static double farMath(double x, int function) {
        return switch (function) {
            case 0 -> Math.sin(x);
            case 1 -> Math.cos(x);
            case 2 -> Math.tan(x);
            case 3 -> Math.exp(x);
            case 4 -> Math.log(x);
            default -> Math.log10(x);
        };
    }

    static int[] pack(int... values) {
        return values;
    }

    static int kind(RuntimeException e) {
        return e.getClass().getName().length();
    }

    static long bits(double value) {
        return Double.doubleToLongBits(value);
    }

    static long mix(long digest, long value) {
        return Long.rotateLeft(digest * 0x9e3779b97f4a7c15L, 23) + value;
    }
}
