import java.util.Arrays;
import java.util.Random;

/** Nests that are tiled: warm, then with odd sizes, shared rows, exceptions, and a thread that replaces rows. */
public class JitRowSweeps {
    static final Random RANDOM = new Random(11);
    static volatile boolean done;

    static void sweepProduct(double[][] a, double[][] b, double[][] c, int columns) {
        for (int i = 0; i < a.length; i++)
            for (int k = 0; k < b.length; k++) {
                double factor = a[i][k];
                for (int j = 0; j < columns; j++) c[i][j] += factor * b[k][j];
            }
    }

    static void sweepWholeRows(double[][] a, double[][] b, double[][] c) {
        for (int i = 0; i < a.length; i++) {
            double[] row = c[i];
            for (int k = 0; k < b.length; k++) {
                double[] other = b[k];
                double factor = a[i][k];
                for (int j = 0; j < other.length; j++) row[j] = row[j] * 0.75 - factor * other[j];
            }
        }
    }

    static void sweepFlat(int[] a, int[] b, int[] c, int n, int pitch) {
        for (int i = 0; i < n; i++)
            for (int k = 0; k < n; k++) {
                int factor = a[i * n + k];
                for (int j = 0; j < n; j++) c[i * pitch + j] += factor * b[k * n + j];
            }
    }

    static void sweepShortest(int[][] a, int[][] b, int[][] c, int last, int stop) {
        for (int i = 0; i < a.length; i++)
            for (int k = 0; k < b.length; k++) {
                int first = a[i][k];
                if (first == stop) return;
                for (int j = 1; j <= last; j++) c[i][j] = Math.min(c[i][j], first + b[k][j - 1]);
            }
    }

    static void sweepNarrow(byte[] factors, short[][] b, short[][] c, int columns) {
        for (int i = c.length - 1; i >= 0; i--)
            for (int k = 0; k < b.length; k++) {
                int factor = factors[i + k];
                for (int j = 0; j < columns; j++) c[i][j] = (short) ((c[i][j] >> 1) + factor * b[k][j]);
            }
    }

    static double[][] reals(int rows, int columns) {
        double[][] table = new double[rows][];
        for (int i = 0; i < rows; i++) table[i] = RANDOM.doubles(columns, -1, 1).toArray();
        return table;
    }

    static int[] integers(int count) {
        return RANDOM.ints(count, 0, 100_000).toArray();
    }

    static int[][] integers(int rows, int columns) {
        int[][] table = new int[rows][];
        Arrays.setAll(table, i -> integers(columns));
        return table;
    }

    static short[][] shorts(int rows, int columns) {
        short[][] table = new short[rows][columns];
        for (short[] row : table) for (int j = 0; j < columns; j++) row[j] = (short) RANDOM.nextInt();
        return table;
    }

    static String outcome(Runnable nest, Object... arrays) {
        String thrown = "";
        try {
            nest.run();
        } catch (RuntimeException e) {
            thrown = e.getClass().getSimpleName();
        }
        return Integer.toHexString(Arrays.deepHashCode(arrays)) + thrown + " ";
    }

    enum Twist { NONE, SAME_ROWS, READS_ROW, FACTORS_IN_ROW, SHORT_ROW, NULL_ROW, ENDS_EARLY }

    static <T> void twist(Twist twist, T[] a, T[] b, T[] c, T shortRow) {
        switch (twist) {
            case SAME_ROWS -> c[8] = c[7];
            case READS_ROW -> b[5] = c[9];
            case FACTORS_IN_ROW -> a[9] = c[8];
            case SHORT_ROW -> b[b.length - 2] = shortRow;
            case NULL_ROW -> c[10] = null;
            default -> {}
        }
    }

    static String runAll(int rows, int sweeps, int columns, Twist twist) {
        double[][] a = reals(rows, sweeps), b = reals(sweeps, columns), c = reals(rows, columns);
        twist(twist, a, b, c, new double[columns / 2]);
        String text = outcome(() -> sweepProduct(a, b, c, columns), (Object) c);
        text += outcome(() -> sweepWholeRows(a, b, c), (Object) c);

        int[][] x = integers(rows, sweeps), y = integers(sweeps, columns), z = integers(rows, columns);
        twist(twist, x, y, z, new int[columns / 2]);
        int stop = twist == Twist.ENDS_EARLY ? x[9][4] : -1;
        text += outcome(() -> sweepShortest(x, y, z, columns - 1, stop), (Object) z);

        int[] left = integers(columns * columns), right = integers(columns * columns);
        int[] product = twist == Twist.READS_ROW ? right : twist == Twist.FACTORS_IN_ROW ? left : integers(left.length);
        int pitch = twist == Twist.SAME_ROWS ? columns - 1 : twist == Twist.SHORT_ROW ? columns + 5 : columns;
        text += outcome(() -> sweepFlat(left, right, product, columns, pitch), (Object) product);

        byte[] factors = new byte[rows + sweeps];
        RANDOM.nextBytes(factors);
        short[][] s = shorts(sweeps, columns), t = shorts(rows, columns);
        twist(twist, new short[rows][], s, t, new short[columns / 2]);
        return text + outcome(() -> sweepNarrow(factors, s, t, columns), (Object) t);
    }

    /** Whichever rows a call sees, the rows of the product before a failure are complete, and those after untouched. */
    static boolean survivesRace() throws InterruptedException {
        double[][] ones = new double[24][24], b = new double[24][];
        for (double[] row : ones) Arrays.fill(row, 1);
        Arrays.fill(b, ones[0]);
        Thread replacer = new Thread(() -> {
            for (int i = 0; !done; i++) b[20] = i % 4096 == 0 ? null : ones[i % 24];
        });
        replacer.start();
        boolean isConsistent = true;
        for (int call = 0; call < 300; call++) {
            double[][] c = new double[24][24];
            outcome(() -> sweepProduct(ones, b, c, 24));
            for (int i = 1; i < c.length; i++) isConsistent &= c[i][0] == 0 || c[i - 1][23] == 24;
        }
        done = true;
        replacer.join();
        return isConsistent;
    }

    public static void main(String[] args) throws InterruptedException {
        int warm = 0;
        for (int round = 0; round < 6; round++) warm = warm * 31 + runAll(14, 12, 24, Twist.NONE).hashCode();
        System.out.println("warm " + warm);
        for (int[] size : new int[][] {{6, 4, 16}, {13, 7, 41}, {19, 1, 3}, {5, 9, 70}, {12, 0, 8}, {12, 5, 0}})
            System.out.println(Arrays.toString(size) + " " + runAll(size[0], size[1], size[2], Twist.NONE));
        for (Twist twist : Twist.values()) System.out.println(twist + " " + runAll(20, 11, 35, twist));
        System.out.println("race " + survivesRace());
    }
}
