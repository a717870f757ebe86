import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Scanner;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The run that the boot snapshot is made from. It uses the parts of the library that most programs do, the commonest
 * first, since a run reads less of the snapshot the closer together its classes lie. It writes no file.
 */
public final class Training {
    private record Entry(String name, int count, double weight) {}

    private enum Colour { RED, GREEN, BLUE }

    private static final String JAR = System.getProperty("java.class.path");
    private static final List<Entry> ENTRIES = new ArrayList<>();

    private Training() {}

    public static void main(String[] arguments) throws Throwable {
        System.out.println("Training");
        endThread();
        printInAscii();
        findClassesInFolder();
        concatenate();
        callLambdas();
        streams();
        format();
        collections();
        text();
        files();
        reflect();
        threads();
        time();
        handles();
        loadManyClasses();
    }

    private static void show(Object... values) {
        for (Object value : values) System.out.println(value);
    }

    /** Ends a thread as the main one ends: with buffers for file names to free. */
    private static void endThread() throws InterruptedException {
        Thread thread = new Thread(() -> Files.exists(Path.of(JAR)));
        thread.start();
        thread.join();
    }

    /** Does what the library does at start where no locale is set, as in most containers. */
    private static void printInAscii() throws IOException {
        new PrintStream(System.out, true, "ANSI_X3.4-1968").println(new String(JAR.getBytes("ASCII"), "ASCII"));
    }

    private static void findClassesInFolder() throws IOException {
        URL[] path = {new File(JAR).getParentFile().toURI().toURL()};
        try (URLClassLoader loader = new URLClassLoader(path); InputStream jar = loader.getResourceAsStream("training.jar")) {
            show(jar.read());
            loader.loadClass("Absent");
        } catch (ClassNotFoundException expected) {
            show(expected.getMessage());
        }
    }

    /** Gets the paths that load a class from a jar compiled. */
    private static void loadManyClasses() throws IOException, ClassNotFoundException {
        URL[] path = {new File(JAR).toURI().toURL()};
        for (int i = 0; i < 260; i++) {
            try (URLClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
                loader.loadClass(Colour.class.getName());
            }
        }
    }

    private static void concatenate() {
        for (int i = 1; i <= 3; i++) ENTRIES.add(new Entry("entry " + i, i, i / 4.0));
        Entry first = ENTRIES.get(0);
        show(first.name() + ": " + first.weight() + ' ' + System.nanoTime() + first.equals(ENTRIES.get(1)));
        show(first, first.hashCode(), Integer.parseInt("12"), Long.parseLong("34"), 0.1f);
    }

    private static void callLambdas() {
        Supplier<List<String>> maker = ArrayList::new;
        Function<Entry, String> name = Entry::name;
        BinaryOperator<Integer> add = Integer::sum;
        List<String> names = maker.get();
        ENTRIES.forEach(entry -> names.add(name.andThen(String::trim).apply(entry)));
        show(names, add.apply(1, 2), Optional.of(names).map(List::size).orElse(0));
    }

    private static void streams() {
        List<Entry> entries = List.copyOf(ENTRIES);
        show(entries.stream().filter(entry -> entry.count() > 1).map(Entry::name).sorted()
                .collect(Collectors.joining(", ")));
        show(entries.stream().mapToDouble(Entry::weight).sum(), entries.stream().mapToInt(Entry::count).max());
        show(ENTRIES.stream().collect(Collectors.groupingBy(Entry::count, Collectors.counting())));
        show(ENTRIES.stream().collect(Collectors.toMap(Entry::name, Entry::count)));
        show(IntStream.range(0, 9).map(i -> i * i).boxed().collect(Collectors.toList()));
        show(Stream.of("a", "b").flatMap(Stream::of).distinct().limit(1).toList());
        show(Arrays.stream(new int[] {1, 2}).asLongStream().sum(), ENTRIES.stream().anyMatch(ENTRIES::contains));
    }

    private static void format() {
        // A locale other than the root one makes the library find its locale data.
        show(String.format(Locale.US, "%s %5d %.2f %x%n", "text", 1, 2.5, 255));
        System.out.printf("%-8s %,d%n", "text", 1000L);
    }

    private static void collections() {
        Map<String, Integer> counts = new HashMap<>();
        for (Entry entry : ENTRIES) counts.merge(entry.name(), entry.count(), Integer::sum);
        Set<String> names = new HashSet<>(counts.keySet());
        show(counts, names, new TreeMap<>(counts), new LinkedHashMap<>(counts), new TreeSet<>(names));
        show(new ArrayDeque<>(names).poll(), new PriorityQueue<>(names).poll(), new LinkedList<>(names));
        ENTRIES.sort(Comparator.comparing(Entry::name).thenComparingInt(Entry::count).reversed());
        int[] numbers = new Random(1).ints(3).toArray();
        Arrays.sort(numbers);
        show(Arrays.toString(numbers), Collections.unmodifiableList(ENTRIES), Map.of(1, 2), Set.of(1, 2, 3));
        show(new EnumMap<>(Map.of(Colour.RED, 1)), EnumSet.allOf(Colour.class), Colour.valueOf("BLUE"));
    }

    private static void text() {
        show(String.join("-", "a b  c".split("\\s+")).toUpperCase().replaceAll("[A-B]", "x").repeat(2));
        show(new Scanner(new ByteArrayInputStream("12 word".getBytes(StandardCharsets.UTF_8))).nextInt());
        show(Double.parseDouble("1.5"), new BigDecimal("1.25").pow(3), Duration.ofMillis(1500));
        PrintWriter writer = new PrintWriter(new BufferedWriter(new StringWriter()));
        new IllegalStateException(new IOException()).printStackTrace(writer);
        writer.flush();
    }

    private static void files() throws IOException {
        try (JarFile jar = new JarFile(JAR)) {
            show(jar.getManifest().getMainAttributes().getValue("Main-Class"));
        }
        Path release = Path.of(System.getProperty("java.home"), "release");
        try (BufferedReader reader = new BufferedReader(new InputStreamReader(new FileInputStream(release.toFile())))) {
            show(reader.readLine(), Files.exists(release), Files.readAllLines(release), Files.readString(release));
        }
        try (InputStream resource = Training.class.getResourceAsStream("Training.class")) {
            show(resource.readAllBytes().length);
        }
    }

    private static void reflect() throws ReflectiveOperationException {
        Method name = Entry.class.getDeclaredMethod("name");
        show(name.invoke(ENTRIES.get(0)), Class.forName("java.util.ArrayList").getConstructor().newInstance());
        show(Entry.class.getSimpleName(), Training.class.getDeclaredField("JAR").get(null));
    }

    private static void threads() throws InterruptedException, ExecutionException {
        AtomicLong total = new AtomicLong();
        Thread thread = new Thread(total::incrementAndGet);
        thread.start();
        thread.join();
        ExecutorService pool = Executors.newFixedThreadPool(1);
        show(pool.submit(total::get).get(), CompletableFuture.supplyAsync(total::get, pool).get());
        pool.shutdown();
    }

    private static void time() {
        show(Instant.now(), LocalDate.parse("2020-01-02").plusDays(30).getDayOfWeek());
        show(LocalDateTime.now(ZoneId.of("Europe/Paris")).format(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss")));
    }

    private static void handles() throws Throwable {
        MethodType type = MethodType.methodType(int.class);
        MethodHandle length = MethodHandles.lookup().findVirtual(String.class, "length", type);
        show((int) length.invokeExact("text"), length.invoke((Object) "text"));
    }
}
