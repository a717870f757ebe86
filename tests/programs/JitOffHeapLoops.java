import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;

/**
 * Loops over memory outside the heap, whose checks are made before them and whose accesses may become vectors. HotSpot
 * 17 crashes at the truncated file once it has compiled the loop, so the expected output is that of its interpreter.
 */
public class JitOffHeapLoops {
    static final int COUNT = 600, ROUNDS = 400;

    static ByteBuffer direct(int bytes) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < bytes; i++) buffer.put(i, (byte) (i * 37 >> 3));
        return buffer;
    }

    static IntBuffer intsAt(ByteBuffer buffer, int offset) {
        return buffer.slice(offset, 4 * COUNT).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
    }

    static void addScaled(IntBuffer to, IntBuffer from, int count) {
        for (int i = 0; i < count; i++) to.put(i, to.get(i) + 3 * from.get(i));
    }

    static long sum(ByteBuffer buffer, int end) {
        long sum = 0;
        for (int i = 0; i < end; i += 4) sum += buffer.getInt(i);
        return sum;
    }

    // One place under two types.
    static long pun(FloatBuffer floats, IntBuffer ints) {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            floats.put(7, i * 0.25f);
            sum += ints.get(7);
            ints.put(7, i);
        }
        return sum;
    }

    // Nothing but the loop keeps the buffer's memory from being freed.
    static long sumOfFresh(int round) {
        ByteBuffer buffer = direct(4 * COUNT);
        long sum = 0;
        for (int pass = 0; pass < 3; pass++) {
            if (round % 100 == 99) System.gc();
            direct(4 * COUNT).putInt(0, -1);
            for (int i = 0; i < 4 * COUNT; i += 4) sum += buffer.getInt(i);
        }
        return sum;
    }

    // Fresh memory must be zero even where a buffer that has just been freed was not.
    static int countZerosAndClear(int size) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(size);
        int zeros = 0;
        for (int i = 0; i < size; i++) zeros += buffer.get(i) == 0 ? 1 : 0;
        buffer.put(size / 2, (byte) 1);
        WeakReference<Object> reference = new WeakReference<>(buffer);
        if (size % 2 == 0) reference.clear();
        return zeros + (reference.get() == buffer ? 1000 : 0);
    }

    static long steps;

    static void walk(long base, int start, int count, long length) {
        for (int i = start; i < count; i++) {
            if (((base + Objects.checkIndex(8L * i, length)) & 7) != 0) throw new IllegalArgumentException();
            steps++;
        }
    }

    static void walkWithBits(long base, long bits) {
        for (int i = 0; i < COUNT; i++) {
            if ((((base + 4L * i) | bits) & 3) != 0) throw new IllegalArgumentException();
            steps++;
        }
    }

    static void walkInHalfSteps(long base, int count) {
        for (int i = 0; i < count; i += 2) {
            if (((base + 2L * i) & 7) != 0) throw new IllegalArgumentException();
            steps++;
        }
    }

    static String outcome(Runnable action) {
        steps = 0;
        try {
            action.run();
            return steps + " steps";
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName() + " after " + steps + " steps";
        }
    }

    static void readPastTruncation() throws IOException {
        Path file = Files.createTempFile(Path.of("."), "mapped", null);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 8192);
            mapped.order(ByteOrder.LITTLE_ENDIAN);
            for (int round = 0; round < ROUNDS; round++) steps += sum(mapped, 8192);
            channel.truncate(4096);
            // The error may come some time after the access.
            for (long end = System.nanoTime() + 20_000_000_000L; System.nanoTime() < end; Thread.yield())
                steps += sum(mapped, 8192);
            System.out.println("no error");
        } catch (InternalError e) {
            System.out.println("a truncated file gives InternalError");
        } finally {
            Files.delete(file);
        }
    }

    public static void main(String[] args) throws IOException {
        ByteBuffer memory = direct(16 * COUNT);
        long hash = 0;
        for (int round = 0; round < ROUNDS; round++) {
            // The two overlap by any number of bytes, in either direction.
            int distance = round % 2 == 0 ? 4 * COUNT : round % 81 - 40;
            addScaled(intsAt(memory, 100), intsAt(memory, 100 + distance), COUNT - round % 9);
            hash = hash * 31 + sum(memory, 16 * COUNT);
            hash += pun(memory.asFloatBuffer(), memory.asIntBuffer()) + sumOfFresh(round);
            for (int size = 1; size < 40; size++) hash += countZerosAndClear(size);
            walk(8L * round, 0, COUNT, 8 * COUNT);
            walkWithBits(4L * round, 8);
        }
        for (int round = 0; round < 100 * ROUNDS; round++) walkInHalfSteps(8L * round, 2);
        System.out.println("hash " + hash + ", steps " + steps);
        System.out.println("half steps: " + outcome(() -> walkInHalfSteps(64, COUNT)));
        System.out.println("misaligned and empty: " + outcome(() -> walk(4, 0, 0, 80)));
        System.out.println("misaligned: " + outcome(() -> walk(4, 0, 10, 80)));
        System.out.println("misaligned by its bits: " + outcome(() -> walkWithBits(4, 2)));
        System.out.println("too long: " + outcome(() -> walk(0, 0, 11, 80)));
        System.out.println("negative index: " + outcome(() -> walk(0, -1, 5, 80)));
        System.out.println("negative length: " + outcome(() -> walk(0, 0, 5, -1)));
        System.out.println("past the end: " + outcome(() -> addScaled(intsAt(memory, 0), intsAt(memory, 4), COUNT + 1)));
        System.out.println("what it stored: " + sum(memory, 16 * COUNT));
        readPastTruncation();
    }
}
