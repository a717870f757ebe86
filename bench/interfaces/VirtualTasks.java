import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs many tiny tasks, each in a new virtual thread, and collects their results a batch at a time. */
public final class VirtualTasks implements Workload {
    private static final int BATCH = 500;

    private final long[] inputs;

    public VirtualTasks(int scale, long seed) {
        inputs = new Random(seed).longs(100 * BATCH * scale).toArray();
    }

    @Override
    public long run() throws Exception {
        long checksum = 0;
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int first = 0; first < inputs.length; first += BATCH) {
                List<Future<Long>> results = new ArrayList<>();
                for (int i = first; i < first + BATCH; i++) {
                    long input = inputs[i];
                    results.add(threads.submit(() -> Long.rotateLeft(input, 7) * 31));
                }
                for (Future<Long> result : results) {
                    checksum = checksum * 31 + result.get();
                }
            }
        }
        return checksum;
    }
}
