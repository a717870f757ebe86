import java.util.Arrays;
import java.util.function.LongSupplier;

/** Loops are compiled for ordinary inputs, and then meet the ones at which a hoisted check or a counted limit is wrong. */
public class JitLoopShapes {
    static final int MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;
    static final int[] DATA = new int[100];
    static volatile boolean stop;

    static long upTo(int from, int last) {
        long sum = 0;
        int trips = 0;
        for (int i = from; i <= last; i++) {
            sum += i;
            if (++trips == 1000) break;
        }
        return sum;
    }

    static long byThrees(int from, int limit) {
        long sum = 0;
        int trips = 0;
        for (int i = from; i < limit && ++trips < 1000; i += 3) sum += i;
        return sum;
    }

    static long downLongs(long from, long last) {
        long hash = 0;
        int trips = 0;
        for (long i = from; i >= last && ++trips < 1000; i -= 7) hash = hash * 31 + i;
        return hash;
    }

    static long until(int[] a, int from, int end) {
        long sum = 0;
        for (int i = from; i != end; i++) sum += a[i];
        return sum;
    }

    static long affine(int[] a, int n, int scale, int offset) {
        long hash = 0;
        for (int i = 0; i < n; i++) hash = hash * 31 + a[scale * i + offset];
        return hash;
    }

    static long stepping(int[] a, int from, int limit, int step) {
        long hash = 0;
        for (int i = from; i < limit; i += step) hash = hash * 31 + a[i];
        return hash;
    }

    static long testedLast(int[] a, int from, int limit) {
        long sum = 0;
        int i = from;
        do sum += a[i]; while (++i < limit);
        return sum;
    }

    static long reverse(int[] to, int n) {
        for (int i = 0, j = n - 1; i < n; i++, j--) to[j] = DATA[i];
        return Arrays.hashCode(to);
    }

    static long search(int[] a, int limit, int wanted) {
        for (int i = 0; i < limit; i++) if (a[i] == wanted) return i;
        return -1;
    }

    static long window(int[] a, int rows, int columns, int width) {
        long hash = 0;
        for (int y = 0; y < rows; y++)
            for (int x = 0; x < columns; x++) hash = hash * 31 + a[y * width + x + 1];
        return hash;
    }

    static long invariant(int[][] rows, int row, int n, int divisor) {
        long sum = 0;
        for (int i = 0; i < n; i++) sum += rows[row][i] + 1000 / divisor;
        return sum;
    }

    static long bits(int[] words, int from, int limit) {
        long count = 0;
        for (int i = from; i < limit; i++) count += words[i >>> 5] >> i & 1;
        return count;
    }

    static long aliased(int[] a, int[] b, int n) {
        for (int i = 0; i < n; i++) a[i] += b[3];
        return Arrays.hashCode(a);
    }

    static long strips(int from, int limit) {
        long hash = 0;
        int i = from;
        for (; i < limit; i++) hash = hash * 31 + i;
        return hash ^ i;
    }

    static long spin(long limit) {
        long hash = 1;
        for (long i = 0; i < limit; i++) hash = hash * 6364136223846793005L + (hash >>> 7);
        return hash;
    }

    static String outcome(LongSupplier call) {
        try {
            return Long.toString(call.getAsLong());
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    /** Each odd case runs several times, since the code changes after each failed guess. */
    static void check(String name, LongSupplier usual, LongSupplier... odd) {
        StringBuilder line = new StringBuilder(name);
        for (LongSupplier call : odd) {
            String first = null;
            for (int attempt = 0; attempt < 3; attempt++) {
                long expected = usual.getAsLong();
                for (int i = 0; i < 11_000; i++) if (usual.getAsLong() != expected) throw new AssertionError(name);
                String found = outcome(call);
                if (first != null && !first.equals(found)) throw new AssertionError(name + ": " + first + ", " + found);
                first = found;
            }
            line.append(' ').append(first);
        }
        System.out.println(line);
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < DATA.length; i++) DATA[i] = i * i + 1;
        int[][] rows = {DATA, null, new int[3]};
        check("upTo", () -> upTo(1, 9), () -> upTo(MAX - 3, MAX - 1), () -> upTo(MAX - 3, MAX), () -> upTo(5, MIN));
        check("byThrees", () -> byThrees(0, 20), () -> byThrees(MAX - 9, MAX), () -> byThrees(MAX - 10, MAX));
        check("downLongs", () -> downLongs(50, 0), () -> downLongs(Long.MIN_VALUE + 20, Long.MIN_VALUE + 1));
        check("until", () -> until(DATA, 2, 9), () -> until(DATA, 9, 9), () -> until(DATA, 90, 2));
        check("affine", () -> affine(DATA, 9, 3, 1), () -> affine(DATA, 9, -3, 24), () -> affine(DATA, 3, MIN, 4),
              () -> affine(DATA, 2, MAX, 1), () -> affine(DATA, 9, -3, 23), () -> affine(null, 0, 1, -1));
        check("stepping", () -> stepping(DATA, 0, 100, 9), () -> stepping(DATA, 0, 108, 9),
              () -> stepping(DATA, 5, 100, MAX), () -> stepping(DATA, 50, 100, -1), () -> stepping(DATA, 9, 9, 0));
        check("testedLast", () -> testedLast(DATA, 0, 9), () -> testedLast(DATA, 99, 0), () -> testedLast(DATA, 100, 0));
        int[] target = new int[8];
        check("reverse", () -> reverse(target, 8), () -> reverse(new int[4], 5), () -> reverse(new int[200], 101));
        check("search", () -> search(DATA, 20, 82), () -> search(DATA, 1000, 82), () -> search(DATA, 1000, 3));
        check("window", () -> window(DATA, 3, 3, 10), () -> window(DATA, 10, 9, 10), () -> window(DATA, 10, 10, 10),
              () -> window(DATA, 50, 0, 10), () -> window(DATA, 3, 2, MIN));
        check("invariant", () -> invariant(rows, 0, 9, 7), () -> invariant(rows, 1, 0, 7), () -> invariant(rows, 3, 0, 7),
              () -> invariant(rows, 0, 0, 0), () -> invariant(rows, 2, 4, 0), () -> invariant(rows, 2, 4, 1));
        check("bits", () -> bits(DATA, 60, 70), () -> bits(DATA, 0, 3200), () -> bits(DATA, -1, 9), () -> bits(DATA, 0, 3201));
        int[] zeros = new int[4];
        check("aliased", () -> aliased(target, zeros, 8), () -> {
            int[] both = {1, 2, 3, 4, 5, 6, 7, 8};
            return aliased(both, both, 8);
        });
        check("strips", () -> strips(0, 9), () -> strips(-3_000_000, 3_000_001), () -> strips(MAX - 1_000_000, MAX),
              () -> strips(MAX, MIN));

        // A collection must not wait for the end of a loop that runs for hours.
        Thread spinner = new Thread(() -> {
            for (int i = 0; i < 20; i++) spin(100_000);
            stop = true;
            System.out.println(spin(Long.MAX_VALUE));
        });
        spinner.setDaemon(true);
        spinner.start();
        while (!stop) Thread.sleep(1);
        for (int i = 0; i < 3; i++) {
            Thread.sleep(10);
            System.gc();
        }
        System.out.println("collected during an endless count");
    }
}
