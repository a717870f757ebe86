import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.StackWalker.Option;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/** What the libraries of JDK 21 and later ask of the VM in ways of their own. */
public class NewerLibrary {
    static final int RELEASE = Runtime.version().feature();

    sealed interface Shape {}
    record Circle(double radius) implements Shape {}
    private record Pair(Shape first, Shape second) implements Shape {}
    protected static abstract class Partial {}
    static class Sample {}

    static String describe(Object shape) {
        return switch (shape) {
            case null -> "nothing";
            case Circle(double radius) when radius > 1 -> "large";
            case Circle circle -> "small";
            case Pair(Circle first, var second) -> describe(first) + " and " + describe(second);
            case Thread.State state when state == Thread.State.NEW -> "new";
            default -> "other";
        };
    }

    static long convertHalves(short[] halves, float[] floats) {
        for (int i = 0; i < halves.length; i++) floats[i] = Float.float16ToFloat(halves[i]);
        long hash = Arrays.hashCode(floats);
        // Many of these lie halfway between two halves, or overflow.
        for (int i = 0; i < halves.length; i++) halves[i] = Float.floatToFloat16(floats[i] * 1.5f);
        for (short half : halves) hash = hash * 31 + ((half & 0x7fff) > 0x7c00 ? 0 : half);
        return hash;
    }

    static long moveBits(long[] values, long[] results) {
        for (int i = 1; i < values.length; i++) {
            long value = values[i], mask = values[i - 1] >> i;
            results[i] = Long.compress(value, mask) * 3 + Long.expand(value, mask) * 5
                    + Integer.compress((int) value, (int) mask) * 7L + Integer.expand((int) value, 0xf0f0_0ff1);
        }
        return Arrays.hashCode(results);
    }

    static void halvesAndBits() {
        short[] halves = new short[1024];
        Random random = new Random(1);
        long ofHalves = 0, ofBits = 0;
        for (int round = 0; round < 256; round++) {
            for (int i = 0; i < halves.length; i++) halves[i] = (short) (round * halves.length + i);
            ofHalves = ofHalves * 31 + convertHalves(halves, new float[halves.length]);
            ofBits = ofBits * 31 + moveBits(random.longs(300).toArray(), new long[300]);
        }
        System.out.println("halves " + ofHalves + ", moved bits " + ofBits);
    }

    static void classes() throws Exception {
        System.out.println(describe(new Pair(new Circle(2), null)) + ", " + describe(Thread.State.NEW));
        for (Class<?> type : List.of(Shape.class, Pair.class, Pair[][].class, Partial.class, int.class, void.class,
                                     int[].class, Object.class, Map.Entry.class)) {
            System.out.println(type.getName() + " " + type.getModifiers() + " " + type.accessFlags() + " "
                    + type.isInterface() + " " + type.isArray() + " " + type.isPrimitive() + " " + type.getSigners());
        }
        System.out.println("domain " + (Pair.class.getProtectionDomain().getCodeSource() != null) + " "
                + (Pair[].class.getProtectionDomain() == int.class.getProtectionDomain()));
        byte[] bytes = NewerLibrary.class.getResourceAsStream("NewerLibrary$Sample.class").readAllBytes();
        for (int[] version : new int[][] {{0, 0}, {1, 0}, {0, -1}, {-1, -1}}) {
            bytes[4] = bytes[5] = (byte) version[1];
            bytes[7] = (byte) (44 + RELEASE + version[0]);
            try {
                System.out.println(MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().isHidden());
            } catch (UnsupportedClassVersionError e) {
                System.out.println(e.getMessage());
            }
        }
    }

    static <T> T nested(int depth, Callable<T> action) throws Exception {
        return depth == 0 ? action.call() : nested(depth - 1, action);
    }

    public static Class<?> caller() {
        return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass();
    }

    static void stacks() throws Exception {
        for (int depth : new int[] {0, 2, 3, 4, 5, 19, 20, 300})
            System.out.print(nested(depth, () -> StackWalker.getInstance().walk(frames -> frames.count())) + " ");
        StackWalker.StackFrame frame = nested(1, () -> StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.skip(1).findFirst().get()));
        System.out.println(frame.getMethodType() + " " + frame.getMethodName() + " " + frame.getByteCodeIndex() + " "
                + frame.isNativeMethod() + " " + frame);
        System.out.println("hidden " + nested(0, () -> StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES)
                .walk(frames -> frames.count())));
        System.out.println(caller() + " " + NewerLibrary.class.getMethod("caller").invoke(null));
        if (RELEASE < 22) return;
        StackWalker classesOnly = StackWalker.getInstance(Option.valueOf("DROP_METHOD_INFO"));
        System.out.println("" + nested(1, () -> classesOnly.walk(frames -> frames.map(f -> f.getClassName()).toList())));
    }

    static void threads() throws Exception {
        Object lock = new Object(), blocker = new Object();
        Thread parked = Thread.ofPlatform().name("parked").daemon().priority(3).start(() -> {
            synchronized (lock) {
                while (!Thread.interrupted()) LockSupport.park(blocker);
            }
        });
        while (LockSupport.getBlocker(parked) == null || parked.getState() != Thread.State.WAITING)
            Thread.sleep(Duration.ofNanos(100_000));
        System.out.println("main " + Thread.currentThread().threadId() + " " + (parked.threadId() > 3));
        System.out.println(Arrays.stream(parked.getStackTrace()).map(StackTraceElement::getMethodName).toList());
        var beans = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        var info = beans.getThreadInfo(new long[] {parked.threadId()}, true, false)[0];
        System.out.println(info.isDaemon() + " " + info.getPriority() + " " + info.getLockedMonitors().length + " "
                + (beans.getTotalThreadAllocatedBytes() > 0) + " " + Thread.activeCount());
        Path file = Path.of("threads.txt").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Files.readAllLines(file).stream().dropWhile(line -> !line.contains("\"parked\"")).skip(1)
                .takeWhile(line -> !line.isBlank()).map(line -> line.strip().replaceAll("[(@].*", ""))
                .forEach(System.out::println);
        parked.interrupt();
        parked.join();
        System.out.println("ended " + parked.getStackTrace().length + " " + parked.getThreadGroup());
        long start = System.nanoTime();
        Thread.sleep(20);
        System.out.println("slept " + (System.nanoTime() - start >= 20_000_000));
    }

    // Hot enough to be compiled, so that these reach the intrinsics.
    static void hot() {
        Random random = new Random(1);
        long texts = 0, numbers = 0;
        for (int round = 0; round < 20_000; round++) {
            char[] units = new char[1 + random.nextInt(70)];
            Arrays.fill(units, 'a');
            units[random.nextInt(units.length)] = "bé€".charAt(round % 3);
            String text = new String(units);
            byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
            texts = texts * 31 + text.hashCode() + Arrays.hashCode(bytes) + text.substring(1).hashCode()
                    + new String(bytes, StandardCharsets.UTF_8).hashCode()
                    + new String(bytes, StandardCharsets.US_ASCII).hashCode();
            double x = round % 1000 == 999 ? 0 : random.nextGaussian();
            BigInteger big = new BigInteger(1 + round % 900, random);
            numbers = numbers * 31 + big.parallelMultiply(big.negate()).hashCode() + big.pow(2).hashCode()
                    + Long.toString(numbers >> round).length() + Double.hashCode(StrictMath.sin(x))
                    + Double.hashCode(StrictMath.log(x)) + Double.hashCode(StrictMath.atan2(x, round));
        }
        System.out.println(texts + " " + numbers);
    }

    public static void main(String[] args) throws Exception {
        halvesAndBits();
        classes();
        stacks();
        threads();
        hot();
    }
}
