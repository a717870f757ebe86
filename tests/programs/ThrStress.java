// flags: -Xmx48m -Xss256k
import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import java.util.function.*;

/**
 * Threads lock, wait, allocate, overflow their stacks, unload classes, invalidate code and look at each other, all at
 * once. Each activity checks its own results. An argument gives the milliseconds to run for.
 */
@SuppressWarnings({"deprecation", "removal"})
public class ThrStress {
    interface Activity {
        void step(int round) throws Throwable;
    }

    static volatile boolean finished;
    static final List<Thread> threads = new ArrayList<>();

    static void check(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static void repeat(String name, Activity activity) {
        threads.add(new Thread(() -> {
            try {
                int round = 0;
                do activity.step(round++);
                while (!finished);
            } catch (Throwable e) {
                e.printStackTrace(System.out);
                System.exit(1);
            }
        }, name));
    }

    // Compiled code folds the target, so each change invalidates the frames that are blocked or deep in a recursion.
    static final MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle invoker = site.dynamicInvoker();

    static int one() {
        try {
            return (int) invoker.invokeExact();
        } catch (Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static final class Account {
        long balance;
        int[] receipt = {0};

        synchronized void add(int amount) {
            check(receipt[0] == (int) balance, "exclusion");
            balance += amount * one();
            receipt = new int[] {(int) balance};
        }
    }

    static final Account[] accounts = {new Account(), new Account(), new Account()};

    static void transfer(int round) {
        Account from = accounts[round & 1], to = accounts[2], unshared = new Account();
        synchronized (unshared) {
            synchronized (from) {
                from.add(-round);
                unshared.add(round);
                synchronized (to) {
                    to.add((int) unshared.balance);
                }
                if (round % 4096 == 0) Thread.yield();
            }
        }
        check(!Thread.holdsLock(from) && !Thread.holdsLock(to), "release");
    }

    // A turn passes by a single notify, so a lost one hangs. Interrupts and timeouts must not swallow it.
    static final Object turnLock = new Object();
    static boolean turnIsTaken;

    static void takeTurn(int round) {
        synchronized (turnLock) {
            while (turnIsTaken) {
                try {
                    turnLock.wait(round % 3 == 0 ? one() : 0);
                } catch (InterruptedException e) {
                    check(Thread.holdsLock(turnLock), "relock");
                }
            }
            turnIsTaken = true;
        }
        if (round % 8 == 0) LockSupport.parkNanos(1000);
        synchronized (turnLock) {
            turnIsTaken = false;
            turnLock.notify();
        }
    }

    static int unwound;

    static int dive(Object lock, long[] trail) {
        long[] next = {trail[0] + one()};
        synchronized (lock) {
            try {
                return dive(next[0] % 5 == 0 ? next : lock, next) + 1;
            } finally {
                if (next[0] == trail[0] + 1) unwound++;
                else unwound = Integer.MIN_VALUE;
            }
        }
    }

    static void overflow(int round) {
        unwound = 0;
        try {
            dive(ThrStress.class, new long[1]);
        } catch (StackOverflowError e) {
            check(unwound > 100 && !Thread.holdsLock(ThrStress.class), "unwinding");
        }
    }

    public static class Plugin implements IntUnaryOperator {
        public int applyAsInt(int n) {
            int sum = 0;
            for (int i = 0; i < n; i++) sum += new int[] {i}[0] & 1;
            return sum;
        }
    }

    static final class PluginLoader extends ClassLoader {
        IntUnaryOperator load(byte[] bytes) throws Exception {
            return (IntUnaryOperator) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    record Node(int value, Node next, Reference<int[]> weak, int[] strong) {}

    static final Node[] table = new Node[512];

    static void allocate(int round) {
        int slot = round * 31 & 511;
        Node old = table[slot];
        for (Node node = old; node != null; node = node.next)
            check(node.weak.get() == node.strong && node.strong[0] == node.value, "contents");
        int[] payload = new int[round % 997 == 0 ? 20_000 : 1 + round % 40];
        payload[0] = round;
        table[slot] = new Node(round, round % 5 == 0 ? null : old, new WeakReference<>(payload), payload);
    }

    static final long[] shifted = new long[4096];

    static void shift(int round) {
        for (int i = 0; i < shifted.length; i++) {
            long element = shifted[i];
            check(element == 0 || element == -1, "tearing");
            shifted[i] = -(i & 1);
        }
        System.arraycopy(shifted, 1, shifted, 0, shifted.length - 1);
    }

    static void stopOne(int round) throws Exception {
        Account own = new Account();
        CountDownLatch started = new CountDownLatch(1);
        Thread victim = new Thread(() -> {
            started.countDown();
            while (true) {
                synchronized (own) {
                    for (int i = 0; i < 100; i++) own.add(i);
                }
            }
        });
        victim.start();
        started.await();
        Thread.sleep(5);
        victim.stop();
        victim.join();
        synchronized (own) {
            own.notify();
        }
    }

    static void observe(int round) throws Exception {
        Thread other = threads.get(round % threads.size());
        for (StackTraceElement frame : other.getStackTrace()) check(frame.getMethodName() != null, "trace");
        if (other.getName().equals("turn")) other.interrupt();
        ThreadMXBean bean = ManagementFactory.getThreadMXBean();
        if (round % 16 == 0) bean.dumpAllThreads(true, false, 20);
        check(bean.findMonitorDeadlockedThreads() == null, "deadlock");
        Thread.sleep(2);
    }

    public static void main(String[] args) throws Exception {
        byte[] plugin = ThrStress.class.getResourceAsStream("ThrStress$Plugin.class").readAllBytes();
        // Nothing may be stopped while it initializes a class.
        transfer(1);
        for (int i = 0; i < 3; i++) {
            repeat("transfer", ThrStress::transfer);
            repeat("turn", ThrStress::takeTurn);
        }
        for (int i = 0; i < 2; i++) {
            repeat("allocate", ThrStress::allocate);
            repeat("shift", ThrStress::shift);
        }
        repeat("overflow", ThrStress::overflow);
        repeat("stop", ThrStress::stopOne);
        repeat("observe", ThrStress::observe);
        repeat("unload", round -> {
            check(new PluginLoader().load(plugin).applyAsInt(200_000) == 100_000, "plugin");
            if (round % 4 == 0) System.gc();
        });
        repeat("invalidate", round -> {
            Thread.sleep(100 + 100 * round);
            site.setTarget(MethodHandles.constant(int.class, 1));
        });
        threads.forEach(Thread::start);
        Thread.sleep(args.length > 0 ? Long.parseLong(args[0]) : 1000);
        finished = true;
        for (Thread thread : threads) thread.join();
        System.out.println("total " + Arrays.stream(accounts).mapToLong(account -> account.balance).sum());
    }
}
