import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Random;

/** Loops over a large segment by index and by struct, and opens many arenas for small segments and strings. */
public final class ForeignSegments implements Workload {
    private static final int PASSES = 20;
    private static final int SMALL_ARENAS = 2000;
    private static final MemoryLayout ENTRY =
            MemoryLayout.structLayout(JAVA_INT.withName("key"), JAVA_INT.withName("count"), JAVA_LONG.withName("sum"));
    private static final VarHandle KEY = ENTRY.arrayElementVarHandle(groupElement("key"));
    private static final VarHandle SUM = ENTRY.arrayElementVarHandle(groupElement("sum"));

    private final int[] values;
    private final MemorySegment table;
    private final int passes;

    public ForeignSegments(int scale, long seed) {
        values = new Random(seed).ints(400_000).toArray();
        table = Arena.ofAuto().allocate(JAVA_LONG, values.length / 2);
        passes = PASSES * scale;
    }

    private static void accumulate(MemorySegment entries) {
        long sum = 0;
        for (long i = 0, count = entries.byteSize() / ENTRY.byteSize(); i < count; i++) {
            sum += (int) KEY.get(entries, 0L, i);
            SUM.set(entries, 0L, i, sum);
        }
    }

    private static long total(MemorySegment numbers, int count) {
        long total = 0;
        for (int i = 0; i < count; i++) {
            total += numbers.getAtIndex(JAVA_INT, i);
        }
        return total;
    }

    private static long throughSmallArena(int value) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = arena.allocate(ENTRY);
            entry.set(JAVA_INT, 4, value);
            return total(entry.asSlice(4), 2) + arena.allocateFrom("a short name").getString(2).length();
        }
    }

    @Override
    public long run() {
        long checksum = 0;
        for (int pass = 0; pass < passes; pass++) {
            MemorySegment.copy(values, 0, table, JAVA_INT, 0, values.length);
            accumulate(table);
            checksum = checksum * 31 + total(table, values.length);
            for (int i = 0; i < SMALL_ARENAS; i++) {
                checksum += throughSmallArena(values[i]);
            }
        }
        return checksum;
    }
}
