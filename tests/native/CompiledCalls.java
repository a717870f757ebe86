import java.util.function.IntUnaryOperator;

/** Calls the native methods in compiled_calls.c often enough for compiled code to call them directly. */
public class CompiledCalls {
    static final int TIMES = 3000;

    static class Shape {
        int sides() { return 0; }
    }

    static class Square extends Shape {
        @Override int sides() { return 4; }
    }

    static Shape shape = new Shape();

    static native boolean truth(int bits);
    static native byte low(int bits);
    static native char unit(int bits);
    static native short lowHalf(int bits);
    static native int afterFloat(float a, Object b, long c);
    static native int afterDouble(double a, Object b, int c);
    static native void hold(int[] array);
    static native int release(int[] array);
    static native float half(float value);
    static native double four(int a, double b, Object c, long d, float e, Object f);
    native long five(long a, Object b, double c, Object d, int e);
    static native long eleven(long a, Object b, int c, int d, long e, Object f, byte g, int h, Object i, short j, Object k);
    native double full(long a, long b, long c, long d, long e, long f, long g, long h, Object i, Object j,
                       double k, double l, double m, double n, double o, double p, double q, float r);
    static native long twelve(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, Object l);
    static synchronized native boolean holdsClass();
    static native Object after(Runnable task, Object result);
    static native double failIfOdd(int number);
    static native int litter(int count);
    static native int places(int steps);
    static native int version();
    static native void rebind(int version);

    static int failures(int number) {
        try {
            return (int) failIfOdd(number);
        } catch (ArithmeticException thrown) {
            return thrown.getStackTrace()[0].isNativeMethod() ? 1000 : -1;
        }
    }

    static int changeShapeInside(int number) {
        Object kept = new int[] {number};
        Object result = after(() -> {
            if (number == TIMES - 10) shape = new Square();
            if (number % 1000 == 999) System.gc();
        }, kept);
        return (result == kept ? 0 : -1) + shape.sides();
    }

    static int versionOrError(int number) {
        if (number % 1000 == 500) rebind(number / 1000 + 1);
        try {
            return version();
        } catch (UnsatisfiedLinkError error) {
            return 100;
        }
    }

    static void recurse() {
        after(CompiledCalls::recurse, null);
    }

    static void sum(String name, IntUnaryOperator function) {
        long sum = 0;
        for (int i = 0; i < TIMES; i++) sum += function.applyAsInt(i);
        System.out.println(name + " " + sum);
    }

    /** With an argument it runs in a virtual thread. */
    public static void main(String[] args) throws Exception {
        System.loadLibrary("native_interface");
        Runnable calls = CompiledCalls::makeCalls;
        if (args.length == 0) {
            calls.run();
        } else {
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, calls)).join();
        }
    }

    static void makeCalls() {
        CompiledCalls self = new CompiledCalls();
        sum("narrow", i -> (truth(i * 64) ? 1 : 0) + low(i) + unit(-i) + (int) half(i));
        sum("short", i -> lowHalf(i * 77));
        sum("slots", i -> afterFloat(i, "a" + i, 3) + afterDouble(0.5, "bc" + i, i));
        int[] counter = {0};
        sum("critical", i -> {
            hold(counter);
            return release(counter);
        });
        sum("four", i -> (int) four(i, 0.5, i % 2 == 0 ? "ab" : null, -7, 1.5f, "abc"));
        sum("five", i -> (int) self.five(i, "a", 2.0, i % 3 == 0 ? null : "abcd", -3));
        sum("eleven", i -> (int) eleven(i, "a", 2, 3, 4, null, (byte) -5, 6, "ab", (short) -7, "abc" + i));
        sum("full", i -> (int) self.full(i, 2, 3, 4, 5, 6, 7, 8, "ab", "x" + i, 1, 2, 3, 4, 5, 6, 7, 8));
        sum("twelve", i -> (int) twelve(i, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, "ab"));
        sum("synchronized", i -> holdsClass() ? 1 : 0);
        sum("caught", CompiledCalls::failures);
        sum("deoptimized", CompiledCalls::changeShapeInside);
        sum("littered", i -> litter(i % 300));
        System.out.println("reuses references " + (places(100_000) < 500));
        sum("rebound", CompiledCalls::versionOrError);
        try {
            sum("uncaught", i -> (int) failIfOdd(i == TIMES - 1 ? 1 : 2));
        } catch (ArithmeticException thrown) {
            System.out.println(thrown);
        }
        try {
            recurse();
        } catch (StackOverflowError error) {
            System.out.println("overflowed");
        }
    }
}
