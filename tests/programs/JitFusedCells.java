// flags: -Xmx64m
import java.util.*;
import java.util.concurrent.CyclicBarrier;
import java.util.function.*;

/**
 * The interpreter defers loads and fuses instructions. Here locals change under deferred loads, and jumps, exceptions,
 * collections and deoptimizations land in the middle of what it would fuse.
 */
public class JitFusedCells {
    static final int ROUNDS = 30_000;
    static long sink;

    public static void main(String[] args) throws Throwable {
        changedLocals();
        assembled();
        comparisons();
        exceptions();
        collections();
        deoptimizations();
        getters();
        racingFirstRuns();
    }

    static void print(String fact, Object... values) { System.out.println(fact + ": " + Arrays.deepToString(values)); }

    static void changedLocals() {
        int i = 3, j = 10;
        long big = 1L << 40;
        double real = 0.1;
        int[] array = {0, 1, 2, 3, 4, 5, 6, 7}, first = array;
        print("incremented", i + i++ + i, i - (i = j) - i, j + (j = j * 2), big - (big = big * 3) + big);
        array[i = 2] = i++ + i--;
        array[i++] += (array = new int[8])[i] + i;
        Box box = new Box();
        print("fields", box.number++ + ++box.number, box.number = j, box.number += j++, i + i + i++, i++ + i++, i);
        print("arrays", first, array, i);
        print("constants", 1 - real, real - 0.25, real * 0.1, 7 / i, 1 << i, big + 0x7fffffffL, big + 0x80000000L,
                big - -0x80000000L, -0.0 * real, real * -0.0);
        print("deep", i + (j + (big + (real + (i + (big + (real + (j + (big + (real + (i + (i = 9) + j++)))))))))), j);
    }

    /** Runs code that javac would not write, on some arguments, cold and then hot. */
    static void run(String fact, int stack, int locals, String code) throws Throwable {
        byte[] bytes = new BadJsrRet.Cf(49, 0x21, "Made", "java/lang/Object", "java/util/function/IntUnaryOperator")
                               .ctor()
                               .method(1, "applyAsInt", "(I)I", stack, locals, code)
                               .bytes();
        IntUnaryOperator made = (IntUnaryOperator) new BadJsrRet.Loader().define(bytes).getConstructor().newInstance();
        int[] cold = {made.applyAsInt(5), made.applyAsInt(0), made.applyAsInt(-7)};
        for (int i = 0; i < ROUNDS; i++) sink += made.applyAsInt(5);
        print(fact, cold, made.applyAsInt(5), made.applyAsInt(0), made.applyAsInt(-7));
    }

    public static int collect(int value) {
        if (value < 0) System.gc();
        return value;
    }

    static void assembled() throws Throwable {
        String collect = " iload_1 invokestatic m=JitFusedCells.collect:(I)I ";
        run("jump to a store", 3, 3,
                "iconst_4 iload_1 ifle @store iload_1 iadd store: istore_2 iload_2 ireturn");
        run("jump to the branch of a comparison", 4, 2,
                "iconst_1 iload_1 ifeq @branch pop iload_1 i2l lconst_0 lcmp branch: iflt @less iconst_2 ireturn "
                        + "less: iconst_3 ireturn");
        run("jump to the goto of an increment", 2, 3,
                "iconst_0 istore_2 top: iload_2 bipush #9 if_icmpge @end iinc #2 #1 iload_1 iflt @back iinc #2 #3 "
                        + "back: goto @top end: iload_2 ireturn");
        run("loop that is entered at its end, over a value", 3, 3,
                "iconst_0 istore_2 iload_1 goto @test body: iload_2 iadd iinc #2 #1 iinc #1 #1 "
                        + "test: iload_2 iconst_4 if_icmplt @body iload_1 imul ireturn");
        run("loop that keeps the length", 4, 4,
                "iconst_5 newarray #10 astore_3 iconst_0 istore_2 top: aload_3 arraylength iload_2 dup2 pop "
                        + "if_icmpge @end iload_1 iadd istore_1 iinc #2 #1 goto @top end: iload_1 imul ireturn");
        run("shuffles", 8, 2,
                "iload_1 iconst_2 swap dup_x1 iinc #1 #1 iload_1 dup_x2 dup2_x1 isub imul isub imul isub isub ireturn");
        run("long over a deferred reference", 5, 4,
                "iload_1 invokestatic m=java/lang/String.valueOf:(I)Ljava/lang/String; astore_3 aload_3 "
                        + "lconst_1 lneg lstore_2" + collect + "pop invokevirtual m=java/lang/String.hashCode:()I ireturn");
        run("far locals", 3, 65535,
                "iload_1 wide istore ##65534 wide iload ##65534 wide iinc ##65534 ##1000 wide iload ##65534 isub ireturn");
        run("unreachable code", 2, 2,
                "iload_1 ireturn from: pop2 iadd to: goto @from handler: pop2 pop2 athrow catch=from,to,handler");
        run("subroutine over a deferred load", 3, 3,
                "iload_1 jsr @sub iload_1 isub ireturn sub: astore_2 iinc #1 #5" + collect + "pop ret #2");
    }

    static int outcomes(double a, double b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0) | (a == b ? 16 : 0)
                | (!(a < b) ? 32 : 0) | (!(a <= b) ? 64 : 0) | (!(a > b) ? 128 : 0) | (!(a >= b) ? 256 : 0)
                | (a != b ? 512 : 0) | (a + 0 < 1 ? 1024 : 0) | (1 <= b * 1 ? 2048 : 0);
    }

    static int outcomes(float a, float b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0) | (a == b ? 16 : 0)
                | (!(a < b) ? 32 : 0) | (!(a <= b) ? 64 : 0) | (!(a > b) ? 128 : 0) | (!(a >= b) ? 256 : 0)
                | (a != b ? 512 : 0) | (a + 0 < 1 ? 1024 : 0) | (1 <= b * 1 ? 2048 : 0);
    }

    static void comparisons() {
        for (float a : new float[] {0, 1, Float.NaN})
            for (float b : new float[] {-0f, 2, Float.NaN})
                print(a + " with " + b, outcomes(a, b), outcomes((double) a, b));
    }

    static String failure(Runnable action) {
        try {
            action.run();
            return "none";
        } catch (RuntimeException e) {
            StackTraceElement top = e.getStackTrace()[0];
            return e + " in " + top.getMethodName() + ":" + top.getLineNumber();
        }
    }

    static void losesItsArray(int[] array) {
        for (int i = 0;
                i < array.length;
                i++)
            if (i == 1) array = null;
    }

    static void exceptions() {
        int kept = 1, zero = 0;
        long[] longs = {7};
        try {
            kept = kept + 1;
            kept = kept / zero;
        } catch (ArithmeticException e) {
            try {
                kept = (int) longs[kept++];
            } catch (ArrayIndexOutOfBoundsException inner) {
                print("a failed operation stores nothing", kept, inner.getMessage());
            }
        }
        print("loop test", failure(() -> losesItsArray(new int[3])));
        int[][] rows = {null};
        print("chain", failure(() -> sink = rows[0][zero]), failure(() -> rows[zero - 1][0] = 1));
    }

    static class Late {
        static int value = collect(-1);
    }

    static class Box {
        Object content;
        int number;
    }

    static void collections() {
        Box box = new Box();
        // The stack's slots hold numbers where deferred references would be.
        sink = (sink | 8) * ((sink | 16) + (sink | 24));
        box.number = Late.value;
        Object[] pair = {box, new String("moved")};
        for (int i = 0; i < 300; i++) {
            sink = (i | 8) * ((i | 16) + (i | 24));
            box.content = new long[50_000];
        }
        print("deferred across collections", box.number, pair[0] == box, pair[1]);
    }

    // In each of these the rare path is left out of the compiled code, and locals are dead that the cells still read.
    static long afterComparison(long a, long b, long c) { return c - (a < b ? 1 : collect(2)); }

    static int underLoads(int a, int b, int[] array, int index) { return a - b * array[index]; }

    static String underReferences(Box box, String text, Object number) {
        box.content = text.concat(String.valueOf(((Number) number).intValue()));
        return (String) box.content;
    }

    static int beforeStore(Box box, int a, Object other) {
        int[] made = new int[box.number = a & 3];
        int sum = a + (box.number = made.length) + other.hashCode();
        return sum;
    }

    static void deoptimizations() {
        Box box = new Box();
        int[] array = {1, 2, 3};
        for (int i = 0; i < 4 * ROUNDS; i++) {
            sink += afterComparison(i, 1L << 40, i) + underLoads(i, 2, array, i % 3);
            sink += underReferences(box, "", 1).length() + beforeStore(box, i, 1);
        }
        print("after a comparison", afterComparison(9, 2, 100), afterComparison(3, 2, 100));
        print("under loads", failure(() -> underLoads(1, 2, array, 3)), underLoads(100, 3, array, 2));
        print("under references", underReferences(box, "text", 2.5), beforeStore(box, 7, "a"));
    }

    static class Base {
        byte small = -2;
        double real = 2.5;
        byte small() { return small; }
        double real() { return real; }
    }

    static class Inheritor extends Base {}

    static class Overrider extends Base {
        double other = 4;
        @Override byte small() { return 9; }
        @Override double real() { return other; }
    }

    static double read(Base base) { return base.real() * base.small(); }

    static void getters() {
        print("getters", read(new Base()), read(new Base()), read(new Overrider()), read(new Inheritor()),
                read(new Base()), failure(() -> read(null)));
    }

    /** Threads run fresh code at once, and each brings a class of its own to the same call. */
    @SuppressWarnings("unchecked")
    static void racingFirstRuns() throws Throwable {
        Base[] receivers = {new Base(), new Overrider(), new Inheritor()};
        double[] sums = new double[receivers.length];
        List<ToDoubleFunction<Base>> copies = new ArrayList<>();
        byte[] bytes = Reader.class.getResourceAsStream("JitFusedCells$Reader.class").readAllBytes();
        for (int i = 0; i < 200; i++) {
            Class<?> copy = java.lang.invoke.MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            copies.add((ToDoubleFunction<Base>) copy.getDeclaredConstructor().newInstance());
        }
        CyclicBarrier barrier = new CyclicBarrier(receivers.length);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < receivers.length; i++) {
            int own = i;
            threads.add(new Thread(() -> {
                try {
                    barrier.await();
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
                for (ToDoubleFunction<Base> copy : copies) sums[own] += copy.applyAsDouble(receivers[own]);
            }));
        }
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
        print("racing first runs", sums);
    }

    static class Reader implements ToDoubleFunction<Base> {
        @Override
        public double applyAsDouble(Base base) { return base.real() + base.small + (base instanceof Overrider ? 1 : 0); }
    }
}
