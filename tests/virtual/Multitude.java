import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

/** Parks 100,000 threads through many young collections, and abandons more continuations than that. */
public class Multitude {
    static final int COUNT = 100_000;
    static volatile Object garbage;

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch parked = new CountDownLatch(COUNT), released = new CountDownLatch(1);
        AtomicLong sum = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) {
            int id = i;
            threads.add(Thread.startVirtualThread(() -> {
                long[] own = {id};
                parked.countDown();
                try {
                    released.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
                sum.addAndGet(own[0]);
            }));
        }
        parked.await();
        for (int i = 0; i < 8000; i++) garbage = new byte[100_000];
        released.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println("sum " + sum);

        ContinuationScope scope = new ContinuationScope("abandoned");
        for (int i = 0; i < 2 * COUNT; i++) new Continuation(scope, () -> Continuation.yield(scope)).run();
    }
}
