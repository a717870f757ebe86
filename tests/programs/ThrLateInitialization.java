import java.util.ArrayList;
import java.util.List;

/** A loop that starts while another thread initializes a class, and reads its field only later, sees the final value. */
public class ThrLateInitialization {
    static final int TRIPS = 50_000_000;
    static final List<Thread> threads = new ArrayList<>();
    static volatile boolean isLooping;
    static long lateSum;

    static class Slow {
        static int value;

        static {
            whileInitializing();
            value = 1;
        }
    }

    static long sumFrom(int first, int end) {
        long sum = 0, state = 1;
        for (int i = 0; i < end; i++) {
            state = state * 31 ^ state >>> 7;
            if (i >= first) sum += Slow.value;
        }
        return state == 0 ? -1 : sum;
    }

    static void start(Runnable task) {
        Thread thread = new Thread(task);
        threads.add(thread);
        thread.start();
    }

    static void makeHot() {
        for (int i = 0; i < 20_000; i++) sumFrom(2, 20);
    }

    static void pause() {
        try {
            Thread.sleep(10);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void whileInitializing() {
        makeHot();
        // These must wait, which rules out code that only the initializing thread may run.
        for (int i = 0; i < 70; i++) start(() -> sumFrom(2, 20));
        pause();
        makeHot();
        start(() -> {
            isLooping = true;
            lateSum = sumFrom(TRIPS - 10, TRIPS);
        });
        while (!isLooping) Thread.yield();
        pause();
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println(Slow.value);
        for (Thread thread : threads) thread.join();
        System.out.println(lateSum);
    }
}
