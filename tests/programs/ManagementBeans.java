import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import javax.management.*;

/** The platform beans report what the program has just done. */
public class ManagementBeans {
    static final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    static Object kept;

    public static void main(String[] args) throws Exception {
        memory();
        allocationAndTime();
        deadlock();
        server();
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(c -> c.getCollectionCount()).sum();
    }

    static void memory() throws Exception {
        CountDownLatch noticed = new CountDownLatch(1);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans())
            ((NotificationEmitter) collector).addNotificationListener((n, h) -> noticed.countDown(), null, null);
        long before = collections();
        kept = new byte[8 << 20];
        System.gc();
        System.out.println("collected " + (collections() > before));
        System.out.println("notified " + noticed.await(60, TimeUnit.SECONDS));
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        System.out.println("heap holds the array " + (memory.getHeapMemoryUsage().getUsed() > 8 << 20));
        System.out.println("classes take room " + (memory.getNonHeapMemoryUsage().getUsed() > 0));
        System.out.println("pools are managed " + ManagementFactory.getMemoryPoolMXBeans().stream()
                .allMatch(pool -> pool.getMemoryManagerNames().length > 0 && pool.getPeakUsage() != null));
    }

    static void allocationAndTime() {
        var extended = (com.sun.management.ThreadMXBean) threads;
        long bytes = extended.getCurrentThreadAllocatedBytes();
        kept = new byte[1 << 20];
        System.out.println("allocated " + (extended.getCurrentThreadAllocatedBytes() - bytes >= 1 << 20));
        System.out.println("used the processor " + (threads.getCurrentThreadCpuTime() > 0));
        System.out.println("no such thread " + threads.getThreadCpuTime(Long.MAX_VALUE));
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void deadlock() throws Exception {
        Object monitor = new StringBuilder();
        ReentrantLock lock = new ReentrantLock();
        Phaser bothHold = new Phaser(2);
        System.out.println("deadlock at first " + threads.findDeadlockedThreads());
        Thread first = start("first", () -> {
            synchronized (monitor) {
                bothHold.arriveAndAwaitAdvance();
                lock.lock();
            }
        });
        Thread second = start("second", () -> {
            lock.lock();
            bothHold.arriveAndAwaitAdvance();
            synchronized (monitor) {
                lock.unlock();
            }
        });
        while (threads.findDeadlockedThreads() == null) Thread.sleep(5);
        System.out.println("of monitors alone " + threads.findMonitorDeadlockedThreads());
        for (ThreadInfo info : threads.getThreadInfo(new long[] {first.getId(), second.getId()}, true, true)) {
            System.out.println(info.getThreadName() + " " + info.getThreadState() + " on "
                    + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName());
            for (MonitorInfo held : info.getLockedMonitors())
                System.out.println("  " + held.getClassName() + " line " + held.getLockedStackFrame().getLineNumber());
            for (LockInfo held : info.getLockedSynchronizers()) System.out.println("  " + held.getClassName());
        }
    }

    static void server() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        Object pid = server.getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid");
        System.out.println("pid " + pid.equals(ProcessHandle.current().pid()));
        String dump = (String) server.invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "threadPrint",
                new Object[] {new String[] {"-l"}}, new String[] {String[].class.getName()});
        System.out.println("dump " + dump.contains("Found 1 deadlock.") + " "
                + dump.matches("(?s).*\"main\" #" + Thread.currentThread().getId() + " (\\[\\d+] )?prio=5.*"));
        System.out.println("synchronizers " + dump.matches("(?s).*synchronizers:\\s+- <\\w+> \\(a [\\w.]+ReentrantLock.*"));
        var diagnostic = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
        System.out.println("UseTLAB " + diagnostic.getVMOption("UseTLAB").getValue());
    }
}
