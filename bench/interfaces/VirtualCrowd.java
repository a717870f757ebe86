import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

/** Keeps tens of thousands of virtual threads alive at once: each sleeps briefly, and then waits for all the others. */
public final class VirtualCrowd implements Workload {
    private static final int THREADS = 20_000;

    private final int[] inputs;

    public VirtualCrowd(int scale, long seed) {
        inputs = new Random(seed).ints(THREADS * scale).toArray();
    }

    private static Callable<Void> guest(int input, CountDownLatch arrivals, LongAdder total) {
        return () -> {
            Thread.sleep(1);
            arrivals.countDown();
            arrivals.await();
            total.add(input);
            return null;
        };
    }

    @Override
    public long run() {
        CountDownLatch arrivals = new CountDownLatch(inputs.length);
        LongAdder total = new LongAdder();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int input : inputs) {
                threads.submit(guest(input, arrivals, total));
            }
        }
        return total.sum();
    }
}
