import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Random;

/** Has C call Java back: qsort with a comparison that reads through pointers, and a loop over plain numbers. */
public final class ForeignUpcalls implements Workload {
    private static final int PASSES = 10;
    private static final Linker LINKER = Linker.nativeLinker();

    private final MethodHandle sort = LINKER.downcallHandle(LINKER.defaultLookup().find("qsort").orElseThrow(),
            FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
    private final MethodHandle fold;
    private final MemorySegment compare = stub("compare", ADDRESS.withTargetLayout(JAVA_INT));
    private final MemorySegment combine = stub("combine", JAVA_INT);
    private final int[] values;
    private final int passes;

    public ForeignUpcalls(int scale, long seed) throws ReflectiveOperationException {
        System.loadLibrary("natives");
        fold = LINKER.downcallHandle(SymbolLookup.loaderLookup().find("foreign_fold").orElseThrow(),
                FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT));
        values = new Random(seed).ints(2000).toArray();
        passes = PASSES * scale;
    }

    private static MemorySegment stub(String name, MemoryLayout operand) throws ReflectiveOperationException {
        FunctionDescriptor descriptor = FunctionDescriptor.of(JAVA_INT, operand, operand);
        MethodHandle target = MethodHandles.lookup().findStatic(ForeignUpcalls.class, name, descriptor.toMethodType());
        return LINKER.upcallStub(target, descriptor, Arena.global());
    }

    private static int compare(MemorySegment a, MemorySegment b) {
        return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0));
    }

    private static int combine(int value, int step) {
        return value * 31 + step;
    }

    @Override
    public long run() {
        long checksum = 0;
        for (int pass = 0; pass < passes; pass++) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment numbers = arena.allocateFrom(JAVA_INT, values);
                sort.invokeExact(numbers, (long) values.length, JAVA_INT.byteSize(), compare);
                int start = numbers.getAtIndex(JAVA_INT, pass % values.length);
                checksum = checksum * 31 + (int) fold.invokeExact(combine, start, 20_000);
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        }
        return checksum;
    }
}
