import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/**
 * Runs the workloads of {@code bench/apps} and {@code bench/services} in turn, lap after lap, each turn in a fresh class
 * loader and thread. Every round must give HotSpot's checksum, and what the process holds must level off: no gauge's
 * median over the last third of the laps may be far above its median over the middle third.
 *
 * <p>Usage: {@code Soak PROJECT CLASSES SECONDS}
 */
public final class Soak {
    private static final int LEAST_LAPS = 6;
    private static final int HOUR = 3600;
    private static final int KIB = 1024;

    private record Entry(String name, long checksum, int rounds, URL[] classPath) {}

    /** It may grow by {@code allowance}. */
    private record Gauge(String name, long allowance, Callable<Long> reader, List<Long> readings) {
        Gauge(String name, long allowance, Callable<Long> reader) {
            this(name, allowance, reader, new ArrayList<>());
        }

        long medianOfThird(int third) {
            int count = readings.size();
            List<Long> part = new ArrayList<>(readings.subList(count * third / 3, count * (third + 1) / 3));
            Collections.sort(part);
            return part.get((part.size() - 1) / 2);
        }
    }

    private final Set<ClassLoader> loaders = Collections.newSetFromMap(new WeakHashMap<>());
    private final int seconds;
    private final List<Gauge> gauges;
    private volatile long millisRun;
    private long helperPeak;

    private Soak(int seconds) {
        this.seconds = seconds;
        // The library's own methods stay loaded, and its lukewarm ones go on reaching LLVM for hours.
        gauges = List.of(
                new Gauge("heap_kib", 2 * KIB, () -> Footprint.heapBytes() / KIB),
                new Gauge("resident_kib", 32 * KIB, Footprint::residentKibOutsideHeap),
                new Gauge("c_heap_kib", 8 * KIB, () -> Footprint.cHeapBytes() / KIB),
                new Gauge("metaspace_kib", 4 * KIB, () -> Footprint.poolBytes("Metaspace") / KIB),
                new Gauge("code_kib", 4 * KIB, () -> Footprint.poolBytes("Code") / KIB),
                new Gauge("helper_kib", 32 * KIB, () -> helperPeak),
                new Gauge("mappings", 16, Footprint::mappings),
                new Gauge("descriptors", 1, () -> Footprint.entries("/proc/self/fd")),
                new Gauge("threads", 1, () -> Footprint.entries("/proc/self/task")),
                new Gauge("classes", 100, () -> (long) ManagementFactory.getClassLoadingMXBean().getLoadedClassCount()),
                new Gauge("loaders", 1, () -> (long) loaders.size()));
    }

    public static void main(String[] args) throws Exception {
        Path project = Path.of(args[0]), classes = Path.of(args[1]);
        Soak soak = new Soak(Integer.parseInt(args[2]));
        soak.run(soak.readEntries(project, classes));
        System.exit(soak.judge() ? 0 : 1);
    }

    private static List<String[]> readTable(Path file) throws IOException {
        return Files.readAllLines(file).stream().map(line -> line.split("\t")).toList();
    }

    private List<Entry> readEntries(Path project, Path classes) throws IOException {
        Map<String, Long> checksums = new HashMap<>();
        for (String[] row : readTable(project.resolve("tests/checksums.tsv"))) {
            checksums.put(row[0], Long.parseUnsignedLong(row[1], 16));
        }
        List<Entry> entries = new ArrayList<>();
        for (String kind : List.of("app", "service")) {
            for (String[] row : readTable(project.resolve("bench/" + kind + "s/workloads.tsv"))) {
                if (!checksums.containsKey(row[0])) continue;
                List<URL> classPath = new ArrayList<>();
                for (String place : (classes.resolve("soak") + ":" + classes.resolve(kind) + ":" + row[3]).split(":")) {
                    if (!place.equals("-")) classPath.add(new File(place).toURI().toURL());
                }
                // Every lap does the same work. In an hour's run, that is half of what a benchmark's run does.
                int rounds = (int) Math.max(Long.parseLong(row[2]) * seconds / (2 * HOUR), 1);
                entries.add(new Entry(row[0], checksums.get(row[0]), rounds, classPath.toArray(URL[]::new)));
            }
        }
        return entries;
    }

    /** Time for which the process is stopped does not count. */
    private void keepTime() {
        try {
            for (long last = System.nanoTime(); ; ) {
                Thread.sleep(250);
                long now = System.nanoTime();
                millisRun += Math.min((now - last) / 1_000_000, 5000);
                last = now;
            }
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    private void run(List<Entry> entries) throws Exception {
        Thread clock = new Thread(this::keepTime, "clock");
        clock.setDaemon(true);
        clock.start();
        System.out.print("lap seconds");
        for (Gauge gauge : gauges) System.out.print(" " + gauge.name());
        System.out.println();
        int laps = 0;
        while (laps < LEAST_LAPS || millisRun < seconds * 1000L) {
            helperPeak = 0;
            for (Entry entry : entries) {
                takeTurn(entry);
                helperPeak = Math.max(helperPeak, Footprint.helperResidentKib());
            }
            System.out.printf("%3d %7d", ++laps, millisRun / 1000);
            readGauges();
        }
        System.out.printf("%d turns gave the right answers, and %d classes were unloaded.%n", laps * entries.size(),
                ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }

    private void takeTurn(Entry entry) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(entry.classPath(), ClassLoader.getPlatformClassLoader())) {
            loaders.add(loader);
            Callable<?> turn = (Callable<?>) loader.loadClass("Turn")
                    .getConstructor(String.class, long.class, int.class)
                    .newInstance(entry.name(), entry.checksum(), entry.rounds());
            // The libraries' thread locals end with the thread.
            FutureTask<?> task = new FutureTask<>(turn);
            Thread thread = new Thread(task, entry.name());
            thread.setContextClassLoader(loader);
            thread.start();
            thread.join();
            task.get();
        }
    }

    private void readGauges() throws Exception {
        // A compile keeps its classes until it ends.
        for (int attempt = 0; attempt == 0 || (attempt < 50 && !loaders.isEmpty()); attempt++) Footprint.settle();
        for (Gauge gauge : gauges) {
            long reading = gauge.reader().call();
            gauge.readings().add(reading);
            System.out.printf(" %" + gauge.name().length() + "d", reading);
        }
        System.out.println();
    }

    private boolean judge() {
        boolean isFlat = true;
        for (Gauge gauge : gauges) {
            long middle = gauge.medianOfThird(1), last = gauge.medianOfThird(2);
            boolean holds = last - middle <= gauge.allowance();
            System.out.printf("%-13s %7d, then %7d: %s%n", gauge.name(), middle, last,
                    holds ? "flat" : "GROWS by more than " + gauge.allowance());
            isFlat &= holds;
        }
        return isFlat;
    }
}
