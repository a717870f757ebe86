import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Random;

/** Calls small C functions through the linker, with numbers, with a pointer, and with a struct by value. */
public final class ForeignDowncalls implements Workload {
    private static final int PASSES = 60;
    private static final MemoryLayout POINT = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE);
    private static final MethodHandle MIX = function("foreign_mix", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT));
    private static final MethodHandle SUM = function("foreign_sum", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT));
    private static final MethodHandle SCALE = function("foreign_scale", FunctionDescriptor.of(POINT, POINT, JAVA_DOUBLE));

    private final int[] values;
    private final int passes;

    public ForeignDowncalls(int scale, long seed) {
        values = new Random(seed).ints(10_000).toArray();
        passes = PASSES * scale;
    }

    private static MethodHandle function(String name, FunctionDescriptor descriptor) {
        System.loadLibrary("natives");
        return Linker.nativeLinker().downcallHandle(SymbolLookup.loaderLookup().find(name).orElseThrow(), descriptor);
    }

    private long pass(int number, Arena arena) throws Throwable {
        MemorySegment numbers = arena.allocateFrom(JAVA_INT, values);
        MemorySegment point = arena.allocateFrom(JAVA_DOUBLE, 1.5, number);
        SegmentAllocator results = SegmentAllocator.prefixAllocator(arena.allocate(POINT));
        long result = 0;
        for (int i = 0; i < values.length; i++) {
            result += (int) MIX.invokeExact(values[i], number) + (long) SUM.invokeExact(numbers, 4);
            if (i % 8 == 0) {
                result += (long) ((MemorySegment) SCALE.invokeExact(results, point, (double) i)).get(JAVA_DOUBLE, 8);
            }
        }
        return result;
    }

    @Override
    public long run() {
        long checksum = 0;
        for (int number = 0; number < passes; number++) {
            try (Arena arena = Arena.ofConfined()) {
                checksum = checksum * 31 + pass(number, arena);
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        }
        return checksum;
    }
}
