// flags: -XX:+UseSerialGC -Xms64m -Xmx64m -Xmn8m -XX:MetaspaceSize=16m
import com.sun.management.GarbageCollectionNotificationInfo;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

/** The pools' figures, peaks, thresholds and notices follow what the program does to each area. */
public class MemPoolBeans {
    static final int MIB = 1 << 20;
    static final MemoryPoolMXBean OLD = pool("Tenured Gen"), METASPACE = pool("Metaspace");
    static final BlockingQueue<GarbageCollectionNotificationInfo> notices = new LinkedBlockingQueue<>();
    static Object kept;

    static MemoryPoolMXBean pool(String name) {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getName().equals(name)).findFirst().get();
    }

    static void peaks() {
        System.gc();
        OLD.resetPeakUsage();
        kept = new byte[20 * MIB];
        kept = null;
        for (int i = 0; i < 3; i++) System.gc();
        System.out.println("peak outlasts the array " + (OLD.getPeakUsage().getUsed() > 20 * MIB));
        System.out.println("collection usage does not " + (OLD.getCollectionUsage().getUsed() < 20 * MIB));
        OLD.resetPeakUsage();
        System.out.println("peak was reset " + (OLD.getPeakUsage().getUsed() < 20 * MIB));
    }

    static GarbageCollectionNotificationInfo noticeOf(String cause) throws InterruptedException {
        while (true) {
            GarbageCollectionNotificationInfo notice = notices.take();
            if (notice.getGcCause().equals(cause)) return notice;
        }
    }

    static void notices() throws Exception {
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans())
            ((NotificationEmitter) collector).addNotificationListener(
                    (n, h) -> notices.add(GarbageCollectionNotificationInfo.from((CompositeData) n.getUserData())), null, null);
        for (int i = 0; i < 20_000; i++) kept = new byte[1000];
        GarbageCollectionNotificationInfo young = noticeOf("Allocation Failure");
        System.out.println(young.getGcName() + ", " + young.getGcAction() + ", Eden left "
                + young.getGcInfo().getMemoryUsageAfterGc().get("Eden Space").getUsed());
        long first = ManagementFactory.getGarbageCollectorMXBeans().get(1).getCollectionCount();
        for (int i = 0; i < 3; i++) System.gc();
        for (int i = 0; i < 3; i++) {
            GarbageCollectionNotificationInfo full = noticeOf("System.gc()");
            System.out.println(full.getGcName() + ", " + full.getGcAction() + " " + (full.getGcInfo().getId() - first));
        }
    }

    static void thresholds() throws Exception {
        BlockingQueue<String> crossings = new LinkedBlockingQueue<>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean())
                .addNotificationListener((n, h) -> crossings.add(n.getType()), null, null);
        OLD.setUsageThreshold(20 * MIB);
        kept = new byte[20 * MIB];
        System.out.println(crossings.take() + " " + OLD.getUsageThresholdCount());
        OLD.setCollectionUsageThreshold(20 * MIB);
        System.gc();
        System.out.println(crossings.take() + " " + OLD.isCollectionUsageThresholdExceeded());
        kept = null;
    }

    static class Disposable {}

    static void metaspace() throws Exception {
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long loaded = classes.getTotalLoadedClassCount(), defined = 0;
        try (InputStream in = MemPoolBeans.class.getResourceAsStream("MemPoolBeans$Disposable.class")) {
            byte[] bytes = in.readAllBytes();
            for (long unloaded = classes.getUnloadedClassCount(); classes.getUnloadedClassCount() == unloaded; defined++)
                MethodHandles.lookup().defineHiddenClass(bytes, true);
        }
        var info = noticeOf("Metadata GC Threshold").getGcInfo();
        long before = info.getMemoryUsageBeforeGc().get("Metaspace").getCommitted();
        System.out.println("collected near MetaspaceSize " + (before > 15 * MIB && before < 17 * MIB));
        System.out.println("metadata was freed " + (METASPACE.getUsage().getUsed() < METASPACE.getPeakUsage().getUsed()));
        System.out.println("loaded " + (classes.getTotalLoadedClassCount() - loaded >= defined));
        System.out.println("unloaded " + (classes.getUnloadedClassCount() >= defined - 2));
    }

    static void directMemory() throws Exception {
        BufferPoolMXBean direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(p -> p.getName().equals("direct")).findFirst().get();
        long before = direct.getMemoryUsed();
        kept = ByteBuffer.allocateDirect(3 * MIB);
        System.out.println("direct " + (direct.getMemoryUsed() - before));
        kept = null;
        System.gc();
        while (direct.getMemoryUsed() > before) Thread.sleep(1);
        System.out.println("direct memory was freed");
    }

    static void threads() throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        int live = threads.getThreadCount();
        long started = threads.getTotalStartedThreadCount();
        threads.resetPeakThreadCount();
        Thread thread = new Thread(() -> System.out.println("threads +" + (threads.getThreadCount() - live)));
        thread.start();
        thread.join();
        System.out.println("started +" + (threads.getTotalStartedThreadCount() - started) + ", peak +"
                + (threads.getPeakThreadCount() - live));
    }

    static void everyAttribute() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        Set<String> types = new TreeSet<>();
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            types.add(name.getKeyProperty("type"));
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
        }
        types.remove("Compilation"); // There is none under -Xint.
        System.out.println(types);
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Xmn8m"));
    }

    public static void main(String[] args) throws Exception {
        peaks();
        notices();
        thresholds();
        metaspace();
        directMemory();
        threads();
        everyAttribute();
    }
}
