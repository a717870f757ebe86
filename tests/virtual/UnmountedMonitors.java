import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** From JDK 25, far more virtual threads than carriers can hold, await and wait on monitors. */
public class UnmountedMonitors extends VirtualThreads {
    static final int COUNT = 300;
    static final Object LOCK = new Object();
    static int turn;

    public static void main(String[] args) throws Exception {
        parkInside();
        blockOutside();
        takeTurns();
        timeOut();
        mixWithPinned();
        dump();
    }

    static void parkInside() throws InterruptedException {
        CountDownLatch everyone = new CountDownLatch(COUNT);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) {
            Object own = new Object();
            threads.add(start(() -> {
                synchronized (own) {
                    everyone.countDown();
                    everyone.await();
                    own.notify();
                }
                return null;
            }));
        }
        joinAll(threads);
        System.out.println("all were inside at once");
    }

    static void blockOutside() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        synchronized (VirtualThreads.class) {
            for (int i = 0; i < COUNT; i++) threads.add(Thread.startVirtualThread(VirtualThreads::count));
            for (Thread thread : threads) await(thread, Thread.State.BLOCKED);
            System.out.println("blocked in " + methods(threads.get(0).getStackTrace()));
            System.gc();
        }
        joinAll(threads);
        System.out.println("counted " + counter);
    }

    static void takeTurns() throws InterruptedException {
        int players = 20;
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < players; i++) {
            int own = i;
            threads.add(start(() -> {
                for (int round = 0; round < 40; round++) {
                    synchronized (LOCK) {
                        while (turn % players != own) LOCK.wait(own % 3);
                        turn++;
                        LOCK.notifyAll();
                    }
                }
                return null;
            }));
        }
        joinAll(threads);
        System.out.println("turns " + turn);
    }

    static void timeOut() throws InterruptedException {
        start(() -> {
            long start = System.nanoTime();
            synchronized (LOCK) {
                LOCK.wait(20);
            }
            System.out.println("waited long enough: " + (System.nanoTime() - start >= 20_000_000));
            return null;
        }).join();
    }

    static class First {
        static {
            count();
        }
    }

    static class Second {
        static {
            count();
        }
    }

    // Initializers pin both carriers, and queue behind threads that need a carrier to take the lock.
    static void mixWithPinned() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        synchronized (VirtualThreads.class) {
            for (Runnable body : List.<Runnable>of(VirtualThreads::count, () -> new First(), () -> new Second())) {
                threads.add(Thread.startVirtualThread(body));
                await(threads.getLast(), Thread.State.BLOCKED);
            }
        }
        joinAll(threads);
        System.out.println("counted " + counter);
    }

    static void dump() throws Exception {
        Path file = Path.of("threads.txt").toAbsolutePath();
        Thread thread;
        synchronized (LOCK) {
            thread = Thread.ofVirtual().name("dumped").start(() -> {
                synchronized (new StringBuilder()) {
                    synchronized (LOCK) {
                        turn++;
                    }
                }
            });
            await(thread, Thread.State.BLOCKED);
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        }
        thread.join();
        Files.readAllLines(file).stream().dropWhile(line -> !line.contains("\"dumped\""))
                .takeWhile(line -> !line.isBlank()).filter(line -> !line.contains("java.base"))
                .forEach(line -> System.out.println(line.replaceAll("#\\d+ |[@$(].*| \\d{4}-.*", "")));
    }
}
