import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/** Corners of calls and locks that are the same interpreted, compiled, and from one to the other. */
public class ExecutionEdges {
    /** More arguments of each kind than there are registers. */
    static double many(int a, long b, float c, double d, Object e, byte f, char g, short h, boolean i, long j, int k,
                       String l, int m, long n, Object o, int p, float q, double r, float s, double t, float u,
                       double v, float w, double x, float y) {
        if (a % 1000 == 0) garbage = new byte[100_000];
        return a + b + c + d + e.hashCode() + f + g + h + (i ? 1 : 0) + j + k + l.length() + m + n + o.hashCode() + p
                + q + r + s + t + u + v + w + x + y;
    }

    static double callMany(int n) {
        return many(n, n * 3L, n / 2f, n / 4.0, n + 1000, (byte) n, (char) n, (short) -n, n % 2 == 0, -n, n ^ 5,
                "x" + n % 10, 7, 1L << 33, n + 2000, 9, 1f, 2.0, 3f, 4.0, 5f, 6.0, 7f, 8.0, 9f);
    }

    static Object garbage;
    static int counter;

    /** Alternates two locks, so that the recursive entries are never next to their first. */
    static int interleave(Object first, Object second, int depth) {
        synchronized (first) {
            counter++;
            return depth == 0 ? 0 : 1 + interleave(second, first, depth - 1);
        }
    }

    static void contend() throws InterruptedException {
        Object a = new Object(), b = new Object();
        Thread[] threads = new Thread[6];
        counter = 0;
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int n = 0; n < 5000; n++) {
                    interleave(a, b, n % 40);
                    garbage = new byte[500];
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println("contended count: " + counter);
    }

    @SuppressWarnings("removal")
    static void suspendAndStop() throws InterruptedException {
        AtomicLong progress = new AtomicLong();
        CountDownLatch started = new CountDownLatch(1);
        Thread worker = new Thread(() -> {
            try {
                started.countDown();
                while (true) progress.incrementAndGet();
            } catch (ThreadDeath e) {
                System.out.println("stopped");
            }
        });
        worker.start();
        started.await();
        worker.suspend();
        long frozen = progress.get();
        Thread.sleep(30);
        System.out.println("still while suspended: " + (progress.get() == frozen));
        worker.resume();
        while (progress.get() < frozen + 1_000_000) Thread.yield();
        worker.stop();
        worker.join();
    }

    public static void main(String[] args) throws Exception {
        double sum = 0;
        for (int n = 0; n < 40_000; n++) sum += callMany(n);
        System.out.println("many arguments: " + sum);
        contend();
        suspendAndStop();
    }
}
