/** A lock that is entered again, at any depth of the lock stack, stays held until its first holder leaves it. */
public class JitNestedLocks {
    static final Object SHARED = new Object();
    static int guarded;

    static int enter(Object[] locks, int order, int depth) {
        if (depth == 0) return 0;
        Object lock = locks[order % locks.length];
        boolean wasHeld = Thread.holdsLock(lock);
        int reentries;
        synchronized (lock) {
            int before = lock == SHARED ? guarded : 0;
            reentries = enter(locks, order / locks.length, depth - 1);
            if (!Thread.holdsLock(lock)) throw new AssertionError("left too early");
            if (lock == SHARED && !wasHeld) guarded = before + 1;
        }
        if (Thread.holdsLock(lock) != wasHeld) throw new AssertionError("not as it was");
        return reentries + (wasHeld ? 1 : 0);
    }

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[3];
        int[] reentries = new int[threads.length];
        for (int t = 0; t < threads.length; t++) {
            int index = t;
            threads[t] = new Thread(() -> {
                Object[] locks = {SHARED, new Object(), new Object()};
                for (int i = 0; i < 20_000; i++) reentries[index] += enter(locks, i, 1 + i % 5);
            });
            threads[t].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(java.util.Arrays.toString(reentries) + " " + guarded);
    }
}
