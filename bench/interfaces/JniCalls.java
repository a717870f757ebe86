import java.util.Random;

/** Calls native methods that do next to nothing, with short and long lists of arguments of each kind. */
public final class JniCalls implements Workload {
    private static final int PASSES = 100;

    static {
        System.loadLibrary("natives");
    }

    private final int[] values;
    private final int passes;

    public JniCalls(int scale, long seed) {
        values = new Random(seed).ints(10_000).toArray();
        passes = PASSES * scale;
    }

    private static native int mix(int a, int b);
    private native double weigh(double value, float weight, long count);
    private static native Object choose(boolean isFirst, Object first, Object second);
    private native long total(long a, Object b, int c, int d, Object e, int f, int g, int h);

    private long pass(int number) {
        long result = 0;
        for (int value : values) {
            result += mix(value, number) + (long) weigh(value, 0.5f, number);
            result += total(value, choose(number % 2 == 0, values, null), 1, 2, this, number, 4, 5);
        }
        return result;
    }

    @Override
    public long run() {
        long checksum = 0;
        for (int number = 0; number < passes; number++) {
            checksum = checksum * 31 + pass(number);
        }
        return checksum;
    }
}
