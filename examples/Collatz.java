/**
 * Finds the number below a limit with the longest Collatz chain, several times over. Run it with -XX:+PrintCompilation.
 *
 * <p>The first round starts in the interpreter. Its loop becomes hot long before the call returns, so the running frame
 * is replaced by compiled code. Later rounds call a compiled method from the start.
 */
public class Collatz {
    private static final int LIMIT = 500_000;

    static long next(long n) {
        return (n & 1) == 0 ? n >> 1 : 3 * n + 1;
    }

    static int longestChain(int limit) {
        int best = 1;
        int bestSteps = 0;
        for (int start = 1; start < limit; start++) {
            int steps = 0;
            for (long n = start; n != 1; n = next(n)) {
                steps++;
            }
            if (steps > bestSteps) {
                best = start;
                bestSteps = steps;
            }
        }
        return best;
    }

    public static void main(String[] args) {
        int best = 0;
        for (int round = 1; round <= 5; round++) {
            long start = System.nanoTime();
            best = longestChain(LIMIT);
            long millis = (System.nanoTime() - start) / 1_000_000;
            System.out.println("Round " + round + " took " + millis + " ms");
        }
        System.out.println("The longest chain below " + LIMIT + " starts at " + best);
    }
}
