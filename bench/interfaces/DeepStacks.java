import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.LongSupplier;

/** Reads whole stacks that are hundreds of frames deep: its own in two ways, and that of a waiting thread. */
public final class DeepStacks implements Workload {
    private static final int CALLS = 100;

    private final int[] depths;

    public DeepStacks(int scale, long seed) {
        depths = new Random(seed).ints(CALLS * scale, 100, 400).toArray();
    }

    private static long descend(int depth, LongSupplier bottom) {
        return depth == 0 ? bottom.getAsLong() : relay(depth - 1, bottom) + 1;
    }

    private static long relay(int depth, LongSupplier bottom) {
        return descend(depth, bottom);
    }

    private static long relaysIn(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(element -> element.getMethodName().equals("relay")).count();
    }

    private static long look(Thread other) {
        long walked = StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getMethodName().equals("relay")).count());
        return walked + relaysIn(Thread.currentThread().getStackTrace()) + relaysIn(other.getStackTrace());
    }

    @Override
    public long run() throws InterruptedException {
        CountDownLatch arrived = new CountDownLatch(1);
        Semaphore released = new Semaphore(0);
        Thread other = new Thread(() -> descend(200, () -> {
            arrived.countDown();
            released.acquireUninterruptibly();
            return 0;
        }));
        other.start();
        arrived.await();
        long checksum = 0;
        for (int depth : depths) {
            checksum = checksum * 31 + descend(depth, () -> look(other));
        }
        released.release();
        other.join();
        return checksum;
    }
}
