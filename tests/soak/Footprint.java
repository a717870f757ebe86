import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Measures what this process holds. */
final class Footprint {
    /** kiln's heap lies between these addresses, and nothing else does. */
    private static final long HEAP_LOWEST = 2L << 30, HEAP_LIMIT = 32L << 30;

    static {
        System.loadLibrary("c_heap");
    }

    private Footprint() {}

    static native long cHeapBytes();

    /** Frees what is dead, also where that takes a cleaner or a finalizer and then another collection. */
    static void settle() throws InterruptedException {
        for (int i = 0; i < 3; i++) {
            System.gc();
            Thread.sleep(20);
        }
    }

    static long heapBytes() {
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    static long residentKibOutsideHeap() throws IOException {
        long total = 0;
        boolean isInHeap = false;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            if (!Character.isUpperCase(line.charAt(0))) {
                long start = Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16);
                isInHeap = start >= HEAP_LOWEST && start < HEAP_LIMIT;
            } else if (!isInHeap && line.startsWith("Rss:")) {
                total += Long.parseLong(line.replaceAll("\\D", ""));
            }
        }
        return total;
    }

    static long poolBytes(String namePart) {
        List<MemoryPoolMXBean> pools =
                ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().contains(namePart)).toList();
        if (pools.isEmpty()) throw new IllegalArgumentException("no memory pool is called " + namePart);
        return pools.stream().mapToLong(pool -> pool.getUsage().getUsed()).sum();
    }

    static long mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).size();
    }

    static long entries(String folder) {
        return new File(folder).list().length;
    }

    /** LLVM's helpers are no children of the VM, but stay in its process group. */
    static long helperResidentKib() throws IOException {
        final int name = 1, group = 4, residentPages = 23;
        String ownGroup = status(new File("/proc/self"))[group];
        long total = 0;
        for (File process : new File("/proc").listFiles(folder -> folder.getName().matches("\\d+"))) {
            try {
                String[] fields = status(process);
                if (fields[name].equals("(kiln-llvm)") && fields[group].equals(ownGroup)) {
                    total += 4 * Long.parseLong(fields[residentPages]);
                }
            } catch (IOException hasEnded) {
                continue;
            }
        }
        return total;
    }

    private static String[] status(File process) throws IOException {
        return new String(Files.readAllBytes(process.toPath().resolve("stat"))).split(" ");
    }
}
