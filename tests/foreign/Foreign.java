import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** Downcalls, upcalls and shared arenas, with the functions of library.c. */
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final SymbolLookup LIBRARY = SymbolLookup.libraryLookup(Path.of(System.getProperty("library")), Arena.global());
    static final boolean HAS_HEAP_ACCESS = Runtime.version().feature() > 21;
    static final int ROUNDS = 3000;

    static final FunctionDescriptor INT_TO_INT = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    static final FunctionDescriptor MANY = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
            JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE,
            JAVA_DOUBLE, JAVA_DOUBLE, JAVA_FLOAT, JAVA_LONG);
    static final FunctionDescriptor SCALARS =
            FunctionDescriptor.of(JAVA_DOUBLE, JAVA_BYTE, JAVA_FLOAT, JAVA_SHORT, JAVA_DOUBLE, JAVA_INT, JAVA_LONG);

    static final MethodHandle WEIGH = downcall("weigh", SCALARS);
    static final MethodHandle WEIGH_CRITICALLY = downcall("weigh", SCALARS, critical());
    static final MethodHandle WEIGH_MANY = downcall("weigh_many", MANY);
    static final MethodHandle SUM_PRODUCTS = downcall("sum_products",
            FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT, JAVA_LONG, JAVA_DOUBLE, JAVA_LONG, JAVA_DOUBLE),
            Linker.Option.firstVariadicArg(1));
    static final MethodHandle FAIL_WITH = downcall("fail_with", INT_TO_INT, Linker.Option.captureCallState("errno"));
    static final MethodHandle FILL = downcall("fill", FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT), critical());
    static final MethodHandle CALL_DEEPLY = downcall("call_deeply", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
    static final MemorySegment DESCEND = upcall("descend", INT_TO_INT, Arena.global());

    public static void main(String[] args) throws Throwable {
        scalars();
        structs();
        pairs();
        callbacks();
        Thread.startVirtualThread(() -> {
            try {
                scalars();
                callbacks();
            } catch (Throwable e) {
                e.printStackTrace(System.out);
            }
        }).join();
        closeShared();
    }

    static Linker.Option critical() {
        try {
            return (Linker.Option) (HAS_HEAP_ACCESS ? Linker.Option.class.getMethod("critical", boolean.class).invoke(null, true)
                                                    : Linker.Option.class.getMethod("isTrivial").invoke(null));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static MethodHandle downcall(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LIBRARY.find(name).orElseThrow(), descriptor, options);
    }

    static MemorySegment upcall(String name, FunctionDescriptor descriptor, Arena arena) {
        try {
            MethodHandle target = MethodHandles.lookup().findStatic(Foreign.class, name, descriptor.toMethodType());
            return LINKER.upcallStub(target, descriptor, arena);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static double callScalars(int i, MemorySegment state, MemorySegment numbers) throws Throwable {
        double sum = (double) WEIGH.invokeExact((byte) -i, 0.5f, (short) -3, i * 0.25, -i, (long) i << 20);
        sum += (double) WEIGH_CRITICALLY.invokeExact((byte) 1, (float) i, (short) i, 1.5, i, -7L);
        sum += (double) WEIGH_MANY.invokeExact(1L, 2L, 3L, 4L, 5L, 6L, -i, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0,
                i * 0.5f, (long) i);
        sum += (double) SUM_PRODUCTS.invokeExact(2, (long) i, 0.5, 3L, i * 2.0);
        sum += (int) FAIL_WITH.invokeExact(state, i % 100) * state.get(JAVA_INT, 0);
        numbers.set(JAVA_INT, 16, 0);
        FILL.invokeExact(numbers.asSlice(4), 4);
        return sum + numbers.get(JAVA_INT, 16);
    }

    static void scalars() throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            MemorySegment numbers = HAS_HEAP_ACCESS ? MemorySegment.ofArray(new int[5]) : arena.allocate(20, 4);
            double sum = 0;
            for (int i = 0; i < ROUNDS; i++) sum += callScalars(i, state, numbers);
            System.out.println("scalars " + (long) sum);
        }
    }

    static double member(MemorySegment pair, char kind, long offset) {
        return kind == 'i' ? pair.get(JAVA_LONG, offset) : pair.get(JAVA_DOUBLE, offset);
    }

    static void pairs() throws Throwable {
        for (String kinds : List.of("ii", "if", "fi", "ff")) {
            MemoryLayout layout = MemoryLayout.structLayout(kinds.charAt(0) == 'i' ? JAVA_LONG : JAVA_DOUBLE,
                    kinds.charAt(1) == 'i' ? JAVA_LONG : JAVA_DOUBLE);
            MethodHandle make = downcall("pair_" + kinds, FunctionDescriptor.of(layout, JAVA_INT));
            try (Arena arena = Arena.ofConfined()) {
                for (int i = 0; i < 10; i++) {
                    MemorySegment pair = (MemorySegment) make.invoke(arena, i);
                    if (member(pair, kinds.charAt(0), 0) != i + 1 || member(pair, kinds.charAt(1), 8) != i + 2)
                        System.out.println("wrong pair " + kinds);
                }
            }
        }
        System.out.println("pairs");
    }

    static MemorySegment doubleWords(MemorySegment struct) {
        for (long at = 0; at < struct.byteSize(); at += 8) struct.set(JAVA_LONG, at, struct.get(JAVA_LONG, at) * 2);
        return struct;
    }

    static void relay(String name, MemoryLayout layout) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = arena.allocate(layout);
            for (long at = 0; at < layout.byteSize(); at += 8) value.set(JAVA_LONG, at, 10 + at);
            MemorySegment callback = upcall("doubleWords", FunctionDescriptor.of(layout, layout), arena);
            MemorySegment result =
                    (MemorySegment) downcall(name, FunctionDescriptor.of(layout, ADDRESS, layout)).invoke(arena, callback, value);
            System.out.println(name + " " + Arrays.toString(result.toArray(JAVA_LONG)));
        }
    }

    static double weighMany(long a, long b, long c, long d, long e, long f, int g, double h, double i, double j, double k,
            double l, double m, double n, double o, float p, long q) {
        System.out.println(List.of(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q));
        return 0.125;
    }

    static void structs() throws Throwable {
        relay("relay_mixed", MemoryLayout.structLayout(JAVA_LONG, JAVA_DOUBLE));
        relay("relay_point", MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE));
        relay("relay_large", MemoryLayout.structLayout(MemoryLayout.sequenceLayout(5, JAVA_LONG)));
        MethodHandle relayMany = downcall("relay_many", FunctionDescriptor.of(JAVA_DOUBLE, ADDRESS));
        System.out.println((double) relayMany.invokeExact(upcall("weighMany", MANY, Arena.global())));
    }

    static int descents;

    static int descend(int depth) {
        int[] own = {depth};
        try {
            if (depth > 0) return (int) CALL_DEEPLY.invokeExact(DESCEND, depth - 1) + own[0];
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        if (descents++ % 100 == 0) System.gc();
        Thread.yield();
        return 0;
    }

    static final Set<Thread> CALLERS = ConcurrentHashMap.newKeySet();

    static int square(int number) {
        CALLERS.add(Thread.currentThread());
        return Thread.currentThread().isDaemon() ? number * number : 0;
    }

    static void callbacks() throws Throwable {
        int sum = 0;
        for (int i = 0; i < 200; i++) sum += descend(5);
        System.out.println("descents " + sum);
        CALLERS.clear();
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle call = downcall("call_on_new_thread", FunctionDescriptor.of(JAVA_INT, ADDRESS));
            int squares = (int) call.invokeExact(upcall("square", INT_TO_INT, arena));
            System.out.println("squares " + squares + " from " + CALLERS.size() + " thread, alive "
                    + CALLERS.iterator().next().isAlive());
        }
    }

    static long sum(MemorySegment segment) {
        long sum = 0;
        for (int i = 0; i < 4096; i++) sum += segment.get(JAVA_BYTE, i * 16L);
        return sum;
    }

    // A segment this large is unmapped when it is freed, so a late read would crash.
    static void closeShared() throws InterruptedException {
        AtomicInteger refused = new AtomicInteger();
        for (int round = 0; round < 2; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(33 << 20, 8);
            CountDownLatch reading = new CountDownLatch(20);
            List<Thread> readers = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                readers.add(Thread.ofPlatform().start(() -> {
                    try {
                        while (sum(segment) == 0) reading.countDown();
                    } catch (IllegalStateException e) {
                        refused.incrementAndGet();
                    }
                }));
            }
            reading.await();
            arena.close();
            for (Thread reader : readers) reader.join();
        }
        System.out.println("refused " + refused);
    }
}
