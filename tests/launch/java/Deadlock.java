import java.lang.management.ManagementFactory;
import java.util.concurrent.Phaser;

/** Deadlocks two daemons, then waits for its input to end. */
public class Deadlock {
    static final Phaser bothHold = new Phaser(2);

    static void lockBoth(Object first, Object second) {
        synchronized (first) {
            bothHold.arriveAndAwaitAdvance();
            synchronized (second) {
                throw new AssertionError("got both locks");
            }
        }
    }

    static void start(String name, Object first, Object second) {
        Thread thread = new Thread(() -> lockBoth(first, second), name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        Object a = new StringBuilder(), b = new StringBuilder();
        start("left", a, b);
        start("right", b, a);
        while (ManagementFactory.getThreadMXBean().findMonitorDeadlockedThreads() == null) Thread.sleep(1);
        System.out.println("ready");
        System.in.read();
    }
}
