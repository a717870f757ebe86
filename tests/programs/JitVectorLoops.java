import java.util.Arrays;
import java.util.Random;
import java.util.function.Supplier;

/** Loops whose trips run side by side in vector lanes: warm, then with odd sizes, overlaps, exits and exceptions. */
public class JitVectorLoops {
    static final Random RANDOM = new Random(5);

    static void filter(float[] from, float[] taps, float[] to, int count) {
        for (int i = 0; i < count; i++) {
            float sum = 0;
            for (int t = 0; t < taps.length; t++) sum += taps[t] * from[i + t];
            to[i] = sum;
        }
    }

    static void multiply(double[][] a, double[][] b, double[][] c) {
        for (int i = 0; i < c.length; i++)
            for (int j = 0; j < c[i].length; j++)
                for (int k = 0; k < b.length; k++) c[i][j] += a[i][k] * b[k][j];
    }

    static void flatMultiply(long[] all, int a, int b, int c, int n) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                long sum = 0;
                for (int k = 0; k < n; k++) sum += all[a + i * n + k] * all[b + k * n + j];
                all[c + i * n + j] = sum;
            }
    }

    static int escapeTimes(short[] times, double y, int limit) {
        int total = 0;
        for (int i = 0; i < times.length; i++) {
            double x = i * 3.0 / times.length - 2, re = 0, im = 0;
            int steps = 0;
            while (re * re + im * im < 4 && steps < limit) {
                double next = re * re - im * im + x;
                im = 2 * re * im + y;
                re = next;
                steps++;
            }
            times[i] = (short) (steps * 1000);
            total = total * 31 + steps;
        }
        return total;
    }

    /** The inner loop never ends for 0, which only a trip that does not happen would meet. */
    static long collatz(int from, int to, int wanted) {
        for (int n = from; n < to; n++) {
            int steps = 0;
            for (long x = Math.abs(n); x != 1; steps++) x = (x & 1) == 0 ? x >> 1 : 3 * x + 1;
            if (steps == wanted) return n;
        }
        return Long.MIN_VALUE;
    }

    static int nearest(float[] point, float[][] centres) {
        int best = -1;
        float least = Float.MAX_VALUE;
        for (int c = 0; c < centres.length; c++) {
            float sum = 0;
            for (int d = 0; d < point.length; d++) sum += (point[d] - centres[c][d]) * (point[d] - centres[c][d]);
            if (sum < least) {
                least = sum;
                best = c;
            }
        }
        return best * 1000 + Float.floatToIntBits(least);
    }

    static int mismatch(byte[] text, int a, int b, int limit) {
        int length = 0;
        while (length < limit && text[a + length] == text[b + length]) length++;
        return length;
    }

    static int copyUntil(char[] from, char[] to, int shift, char stop) {
        int i = 0;
        for (; i < from.length; i++) {
            to[i + shift] = (char) (from[i] + 1);
            if (from[i] == stop) break;
        }
        return i;
    }

    static double potential(double[] x, double at, int[] weights, int divisor) {
        double sum = 0;
        for (int i = 0; i < x.length; i++) {
            double d = x[i] - at;
            if (d > 0) sum += weights[1000 / divisor] / Math.sqrt(d * d + 1);
            else if (d < -0.25) sum -= d / 3;
        }
        return sum;
    }

    static void triangle(int[] from, int[] to, boolean[] odd) {
        for (int i = 0; i < to.length; i++) {
            int sum = 0;
            if (from[i] % 3 != 0)
                for (int j = 0; j < (from[i] & 15); j++) {
                    if (from[j] == i) break;
                    if (j != 2) sum += from[j] / 7 ^ i;
                }
            to[i] = sum;
            if ((sum & 1) != 0) odd[i] = !odd[i];
        }
    }

    static int nearTheEnd(int from, int to, int[] table) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            int value = i;
            for (int entry : table) value = value * entry + (value >>> 7);
            hash ^= value;
        }
        return hash;
    }

    static int knapsack(int[] best, int[] weights, int item) {
        int hash = 0;
        for (int room = best.length - 1; room >= weights[item]; room--) {
            best[room] = Math.max(best[room], best[room - weights[item]] + item);
            hash = hash * 31 + best[room];
        }
        return hash;
    }

    static void relax(int[][] distance, int i, int k, int skip) {
        for (int j = 0; j + skip < distance.length; j++)
            if (distance[i][k] + distance[k][j] < distance[i][j]) distance[i][j] = distance[i][k] + distance[k][j];
    }

    /** Only the chosen trips may count on there being a narrow element, or even an array. */
    static void pickNarrow(int[] chosen, byte[] small, Object letters, int shift, int[] to) {
        for (int i = 0; i < to.length; i++) {
            int value = chosen[i];
            if (value > 0) value += small[i + shift] + ((char[]) letters)[i];
            to[i] = value;
        }
    }

    static float[] floats(int length) {
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = RANDOM.nextFloat() - 0.5f;
        return values;
    }

    static double[][] matrix(int n) {
        double[][] rows = new double[n][];
        Arrays.setAll(rows, i -> RANDOM.doubles(n, -1, 1).toArray());
        return rows;
    }

    static int attempt(Runnable action, Supplier<Integer> result) {
        try {
            action.run();
            return result.get();
        } catch (RuntimeException e) {
            return result.get() * 31 + e.getClass().getName().hashCode();
        }
    }

    /** Each case uses sizes and arguments that are tame unless `twist` picks one that is not. */
    static long run(int which, int n, int twist) {
        int[] result = new int[1];
        switch (which) {
            case 0: {
                float[] from = floats(n + 6 - (twist == 1 ? 3 : 0)), taps = floats(7), to = twist == 2 ? from : new float[n];
                float[] used = twist == 3 ? to : taps;
                return attempt(() -> filter(from, used, to, n), () -> Arrays.hashCode(to));
            }
            case 1: {
                int side = n / 3;
                double[][] a = matrix(side), b = matrix(side), c = twist == 1 ? b : twist == 2 ? a : matrix(side);
                if (twist == 3 && side > 2) b[side / 2] = new double[side - 2];
                if (twist == 4 && side > 2) b[1] = null;
                return attempt(() -> multiply(a, b, c), () -> Arrays.deepHashCode(c));
            }
            case 2: {
                int side = n / 4, size = side * side;
                long[] all = RANDOM.longs(3L * size + 3).toArray();
                flatMultiply(all, 0, size, twist == 0 ? 2 * size : Math.max(0, size + twist - 2), side);
                return Arrays.hashCode(all);
            }
            case 3: {
                short[] times = new short[n];
                return escapeTimes(times, twist == 1 ? Double.NaN : RANDOM.nextDouble(), twist == 2 ? 0 : 60) * 31L + Arrays.hashCode(times);
            }
            case 4:
                return twist == 0 ? collatz(n + 1, 2 * n + 1, 111 + n % 9) : collatz(-n - 1, 50, 0);
            case 5: {
                float[] point = floats(24);
                float[][] centres = new float[n][];
                Arrays.setAll(centres, i -> twist == 1 && i == n / 2 ? null : floats(twist == 2 && i == n - 1 ? 23 : 24));
                return attempt(() -> result[0] = nearest(point, centres), () -> result[0]);
            }
            case 6: {
                byte[] text = new byte[4 * n + 1];
                text[RANDOM.nextInt(text.length)] = 1;
                return attempt(() -> result[0] = mismatch(text, 0, 2 * n, 2 * n + twist * 20), () -> result[0]);
            }
            case 7: {
                char[] from = new char[n], to = twist == 0 || twist == 4 ? new char[n] : from;
                for (int i = 0; i < n; i++) from[i] = (char) (65535 - RANDOM.nextInt(2 * n));
                return attempt(() -> result[0] = copyUntil(from, to, twist / 2, (char) 65535), () -> Arrays.hashCode(to) + result[0]);
            }
            case 8: {
                double[] x = RANDOM.doubles(n).toArray();
                int[] weights = twist == 1 ? null : new int[] {3, 4};
                return attempt(() -> result[0] = Double.hashCode(potential(x, twist == 0 || twist == 4 ? 0.5 : 2, weights, twist == 0 ? 1000 : 0)), () -> result[0]);
            }
            case 9: {
                int[] from = RANDOM.ints(n + 16, -50, 50).toArray(), to = twist == 1 ? from : new int[n];
                boolean[] odd = new boolean[twist == 2 ? n / 2 : n + 16];
                return attempt(() -> triangle(from, to, odd), () -> Arrays.hashCode(to) ^ Arrays.hashCode(odd));
            }
            case 10: {
                int[] best = RANDOM.ints(n + 4, 0, n + 1).toArray(), weights = twist == 1 ? best : new int[] {0, 1, 3, 20, -1};
                int item = twist == 0 ? 3 : twist == 1 ? n : twist == 2 ? n % 3 : 4;
                return attempt(() -> result[0] = knapsack(best, weights, item), () -> Arrays.hashCode(best) + result[0]);
            }
            case 11: {
                int[][] distance = new int[n + 1][];
                int i = RANDOM.nextInt(n + 1), k = twist == 2 ? i : RANDOM.nextInt(n + 1);
                distance[i] = RANDOM.ints(n + 1, 0, 99).toArray();
                distance[k] = RANDOM.ints(n + 1, twist == 0 ? 0 : -50, 99).toArray();
                int skip = twist == 3 ? Integer.MAX_VALUE - n / 2 : twist == 4 ? -2 : n % 3;
                return attempt(() -> relax(distance, i, k, skip), () -> Arrays.hashCode(distance[i]));
            }
            case 12: {
                int[] chosen = RANDOM.ints(n, -2, twist == 1 ? 1 : 3).toArray(), to = new int[n];
                int shift = twist == 2 ? -n / 3 : twist == 3 ? n / 3 : 0;
                if (twist == 2) Arrays.fill(chosen, 0, -shift, 0);
                if (twist == 3) Arrays.fill(chosen, n - shift, n, 0);
                byte[] small = new byte[twist == 4 ? n / 2 : n];
                RANDOM.nextBytes(small);
                char[] letters = new char[n];
                for (int i = 0; i < n; i++) letters[i] = (char) RANDOM.nextInt();
                return attempt(() -> pickNarrow(chosen, twist == 1 ? null : small, twist == 1 ? new Object() : letters, shift, to), () -> Arrays.hashCode(to));
            }
            default: {
                int from = twist == 0 ? 0 : Integer.MAX_VALUE - n;
                return nearTheEnd(from, from + n, RANDOM.ints(twist == 1 ? 0 : 5).toArray());
            }
        }
    }

    public static void main(String[] args) {
        for (int which = 0; which <= 13; which++) {
            long hash = 0;
            for (int round = 0; round < 400; round++) hash = hash * 31 + run(which, which == 1 ? 70 : 120 + round % 9, 0);
            StringBuilder line = new StringBuilder(which + ": " + Long.toHexString(hash));
            for (int twist = 0; twist < 5; twist++) {
                hash = 0;
                for (int n = 0; n < 140; n += 1 + n / 12) hash = hash * 31 + run(which, n, twist);
                line.append(' ').append(Long.toHexString(hash));
            }
            System.out.println(line);
        }
    }
}
