// flags: -Xmx256m -Xmn2m -XX:MaxTenuringThreshold=2 -XX:ParallelGCThreads=8
import java.util.concurrent.Phaser;

/** Threads that sleep through many collections keep their objects, and so does an old array that is seldom written. */
public class MemIdleThreads {
    static final int THREADS = 40, DEPTH = 100, ROUNDS = 4, STRIDE = 500_000;
    static final Phaser phaser = new Phaser(THREADS + 1);
    static final Object[] table = new Object[THREADS * STRIDE];
    static final long[] sums = new long[THREADS];
    static volatile Object garbage;

    record Link(Link outer, int value) {}

    static long descend(Link outer, int depth, int slot) {
        if (depth == 0) {
            table[slot] = new Link(null, slot);
            phaser.arriveAndAwaitAdvance();
            phaser.arriveAndAwaitAdvance();
            return ((Link) table[slot]).value();
        }
        Link link = new Link(outer, outer.value() * 31 + depth);
        garbage = link;
        synchronized (link) {
            return descend(link, depth - 1, slot) * 31 + (link.outer() == outer ? link.value() : -1);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            int id = i;
            threads[i] = new Thread(() -> {
                for (int round = 0; round < ROUNDS; round++) {
                    sums[id] += descend(new Link(null, id + round), DEPTH, id * STRIDE + round);
                }
            });
            threads[i].start();
        }
        for (int round = 0; round < ROUNDS; round++) {
            phaser.arriveAndAwaitAdvance();
            for (int i = 0; i < 100_000; i++) {
                garbage = new long[126];
                if (round % 2 == 0 && i == 50_000) System.gc();
            }
            phaser.arriveAndAwaitAdvance();
        }
        long total = 0;
        for (int i = 0; i < THREADS; i++) {
            threads[i].join();
            total = total * 31 + sums[i];
        }
        System.out.println(total);
    }
}
