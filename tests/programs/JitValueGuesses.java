/** Divisors and short loops' limits that stay the same for long enough to be compiled in, and then change. */
public class JitValueGuesses {
    int modulus = 1009;
    long wideModulus = -1_000_000_007L;

    long scramble(int[] values) {
        long hash = 0;
        for (int value : values) hash = (hash * 31 + value % modulus + value / modulus) % wideModulus;
        return hash;
    }

    static double dots(double[][] rows, double[] weights) {
        double total = 0;
        for (double[] row : rows) {
            double dot = 0;
            for (int i = 0; i < weights.length; i++) dot += row[i] * weights[i];
            total += dot * dot;
        }
        return total;
    }

    String attempt(int[] values, double[][] rows, double[] weights) {
        try {
            return dots(rows, weights) + " " + scramble(values);
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) {
        JitValueGuesses guesses = new JitValueGuesses();
        int[] values = new int[500];
        double[][] rows = new double[100][4];
        for (int i = 0; i < values.length; i++) values[i] = i * 0x9e3779b9;
        values[7] = Integer.MIN_VALUE;
        for (int i = 0; i < 400; i++) rows[i / 4][i % 4] = 1.0 / (i + 1);
        int[] moduli = {1009, -1, 64, 0, Integer.MIN_VALUE}, lengths = {3, 4, 0, 3, 5};
        for (int phase = 0; phase < moduli.length; phase++) {
            guesses.modulus = moduli[phase];
            double[] weights = java.util.Arrays.copyOf(new double[] {0.5, -3, 7, 11, 13}, lengths[phase]);
            String first = guesses.attempt(values, rows, weights);
            for (int round = 0; round < (phase == 0 ? 3000 : 200); round++)
                if (!guesses.attempt(values, rows, weights).equals(first)) throw new AssertionError(phase + " " + round);
            System.out.println(first);
            guesses.wideModulus /= -3;
        }
    }
}
