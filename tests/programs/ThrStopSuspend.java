import java.lang.management.*;
import java.util.concurrent.locks.LockSupport;

/** Stopping and suspending threads that are blocked. */
@SuppressWarnings({"deprecation", "removal"})
public class ThrStopSuspend {
    interface Body {
        void run() throws Exception;
    }

    static final Object lock = new Object();
    static volatile boolean entered;

    static Thread startUntil(Thread.State state, Body body) {
        Thread thread = new Thread(() -> {
            try {
                body.run();
            } catch (Exception e) {
                System.out.println(e);
            }
        });
        thread.start();
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void stopIn(String name, Thread.State state, Body blocking) throws Exception {
        Thread thread = startUntil(state, () -> {
            try {
                blocking.run();
                System.out.println(name + ": returned");
            } catch (ThreadDeath e) {
                System.out.println(name + ": stopped, interrupted " + Thread.interrupted());
            }
        });
        thread.stop();
        thread.join();
    }

    static void enter() {
        synchronized (lock) {
            entered = true;
        }
    }

    static void await() throws InterruptedException {
        synchronized (lock) {
            lock.wait();
        }
    }

    // The lock is free for others while the thread that was next in line is suspended.
    static void suspendWhileBlocked() throws Exception {
        Thread first, second;
        synchronized (lock) {
            first = startUntil(Thread.State.BLOCKED, ThrStopSuspend::enter);
            second = startUntil(Thread.State.BLOCKED, () -> {
                synchronized (lock) {}
            });
            first.suspend();
        }
        second.join();
        Thread.sleep(50);
        synchronized (lock) {
            System.out.println("entered while suspended: " + entered);
        }
        first.resume();
        first.join();
        System.out.println("entered after resuming: " + entered);
    }

    static void blockByNotifying() throws Exception {
        Thread waiter = startUntil(Thread.State.WAITING, ThrStopSuspend::await);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        synchronized (lock) {
            long before = threads.getThreadInfo(waiter.getId()).getBlockedCount();
            lock.notify();
            long after = threads.getThreadInfo(waiter.getId()).getBlockedCount();
            System.out.println("notified: " + waiter.getState() + " " + (after - before) + " time");
        }
        waiter.join();
    }

    public static void main(String[] args) throws Exception {
        stopIn("park", Thread.State.WAITING, LockSupport::park);
        stopIn("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(60_000));
        stopIn("wait", Thread.State.WAITING, ThrStopSuspend::await);
        suspendWhileBlocked();
        blockByNotifying();
    }
}
