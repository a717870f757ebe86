import java.lang.management.*;

/** Reads the shape of the heap from its pools. */
public class Generations {
    static final MemoryPoolMXBean EDEN = pool("Eden Space"), SURVIVOR = pool("Survivor Space"), OLD = pool("Tenured Gen");
    static final GarbageCollectorMXBean YOUNG = ManagementFactory.getGarbageCollectorMXBeans().get(0);
    static Object kept, latest;

    static MemoryPoolMXBean pool(String name) {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) if (pool.getName().equals(name)) return pool;
        throw new AssertionError(name);
    }

    static void allocate() {
        latest = new long[32];
    }

    static void sizes() {
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        System.out.printf("heap %d to %d, Eden up to %d, survivor up to %d%n", heap.getInit() >> 10, heap.getMax() >> 10,
                EDEN.getUsage().getMax() >> 10, SURVIVOR.getUsage().getMax() >> 10);
    }

    // The array is too small for the collector to promote it early for lasting.
    static void tenuring() {
        int size = 20_000;
        OLD.getUsage();
        System.gc();
        long old = OLD.getUsage().getUsed(), first = YOUNG.getCollectionCount();
        kept = new byte[size];
        while (OLD.getUsage().getUsed() < old + size) allocate();
        System.out.println("promoted by collection " + (YOUNG.getCollectionCount() - first));
    }

    static void buffers() {
        boolean always = true;
        for (int i = 0; i < 100; i++) {
            long before = EDEN.getUsage().getUsed();
            allocate();
            always &= EDEN.getUsage().getUsed() >= before + 32 * Long.BYTES;
        }
        System.out.println("Eden grows with each object " + always);
    }

    public static void main(String[] args) {
        switch (args[0]) {
            case "sizes" -> sizes();
            case "tenuring" -> tenuring();
            default -> buffers();
        }
    }
}
