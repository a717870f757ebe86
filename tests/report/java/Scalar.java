import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Each nested class with a main method spends its time in a loop that cannot use vectors, on the line that names it. */
public class Scalar {
    static class InMain {
        public static void main(String[] args) {
            float[] levels = new float[4096], input = new float[4096];
            for (int i = 0; i < input.length; i++) input[i] = i % 17;
            for (int round = 0; round < 20_000; round++) {
                for (int i = 1; i < levels.length; i++) { // InMain
                    levels[i] = levels[i - 1] * 0.5f + input[i];
                }
            }
            System.out.println(levels[4095]);
        }
    }

    static class InCallee {
        static void tally(int[] counts, int[] values) {
            for (int i = 0; i < values.length; i++) { // InCallee
                counts[values[i]]++;
            }
        }

        public static void main(String[] args) {
            int[] counts = new int[256], values = new int[4096];
            for (int i = 0; i < values.length; i++) values[i] = i * 37 & 255;
            for (int round = 0; round < 60_000; round++) tally(counts, values);
            System.out.println(counts[7]);
        }
    }

    static class InLambda {
        public static void main(String[] args) {
            int[] quotients = new int[4096], divisors = new int[4096];
            for (int i = 0; i < divisors.length; i++) divisors[i] = i % 13 + 1;
            Consumer<int[]> divide = values -> {
                for (int i = 0; i < values.length; i++) { // InLambda
                    values[i] = (values[i] + 1_000_003) / divisors[i];
                }
            };
            for (int round = 0; round < 30_000; round++) divide.accept(quotients);
            System.out.println(quotients[7]);
        }
    }

    static class InStream {
        public static void main(String[] args) {
            int[] values = new int[4096];
            values[0] = 1;
            for (int round = 0; round < 15_000; round++) {
                IntStream.range(1, values.length)
                        .forEach(i -> values[i] += values[i - 1] * 3); // InStream
            }
            System.out.println(values[4095]);
        }
    }

    static class ByCall {
        static void bend(double[] to, double[] from) {
            for (int i = 0; i < to.length; i++) { // ByCall
                to[i] = Math.atan(from[i]);
            }
        }

        public static void main(String[] args) {
            double[] to = new double[4096], from = new double[4096];
            for (int i = 0; i < from.length; i++) from[i] = i * 0.001;
            for (int round = 0; round < 6_000; round++) bend(to, from);
            System.out.println(to[7]);
        }
    }

    static class Briefly {
        static void accumulate(int[] values) {
            for (int i = 1; i < values.length; i++) { // Briefly
                values[i] = values[i - 1] * 3 + values[i];
            }
        }

        public static void main(String[] args) {
            int[] values = new int[4096];
            values[0] = 1;
            for (int round = 0; round < 4_000; round++) accumulate(values);
            System.out.println(values[4095]);
        }
    }

    static class InInnerClass {
        final long[] cells = new long[5000];

        class Scanner {
            void accumulate() {
                int i = 1;
                while (i < cells.length) { // InInnerClass
                    cells[i] += cells[i - 1] ^ i;
                    i++;
                }
            }
        }

        public static void main(String[] args) {
            InInnerClass grid = new InInnerClass();
            Scanner scanner = grid.new Scanner();
            for (int round = 0; round < 50_000; round++) scanner.accumulate();
            System.out.println(grid.cells[4999]);
        }
    }
}
