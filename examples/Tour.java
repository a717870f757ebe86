/** The program of docs/tutorial.md. It warms up, surprises its compiled code with a new class, and makes garbage. */
public class Tour {
    interface Filter {
        int apply(int sample);
    }

    record Peak(int round, int level) {}

    static Peak latest;

    static int measure(int[] samples, Filter filter, int round) {
        int level = 0;
        for (int sample : samples) {
            level = Math.max(level, filter.apply(sample));
            latest = new Peak(round, level);
        }
        return level;
    }

    public static void main(String[] args) {
        int[] samples = new int[100];
        for (int i = 0; i < samples.length; i++) samples[i] = i * 37 % 101;
        Filter[] filters = {sample -> sample * 3, sample -> sample / 2};
        long total = 0;
        for (int round = 0; round < 1_000_000; round++) {
            total += measure(samples, filters[round / 500_000], round);
        }
        System.out.println("Total " + total);
    }
}
