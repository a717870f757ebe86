// flags: --add-modules jdk.incubator.foreign
import java.io.File;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Memory that is taken from under a buffer, by truncating its file or closing its scope, gives an exception. */
public class MemVanishingMemory {
    static final int SIZE = 1 << 16;
    static volatile int rounds;
    static int sink;

    static int sum(ByteBuffer buffer, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += buffer.get(i);
        return sum;
    }

    // The error may come some time after the access.
    static void untilError(String what, Runnable access) {
        try {
            while (true) {
                access.run();
                Thread.yield();
            }
        } catch (InternalError e) {
            System.out.println(what + " " + e.getMessage().contains("unsafe memory access"));
        }
    }

    static void truncatedFile() throws Exception {
        File path = File.createTempFile("mapped", null);
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            path.delete();
            ByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            for (int i = 0; i < 30_000; i++) sink += sum(buffer, 1);
            file.setLength(0);
            untilError("hot read", () -> sink += sum(buffer, 1));
            untilError("write", () -> buffer.putLong(SIZE / 2, 1));
            untilError("copy", () -> buffer.get(0, new byte[SIZE]));
            file.setLength(SIZE);
            System.out.println("grown again " + buffer.put(5, (byte) 7).get(5) + " " + Thread.interrupted());
        }
    }

    static void reread(ByteBuffer buffer, long count) {
        int sum = 0;
        for (long i = 0; i != count; i++) sum += buffer.get((int) i & 1023);
        sink += sum;
    }

    // The last loop ends only by seeing that the scope has closed, which also unmaps its memory.
    static void closedScope() throws Exception {
        int size = 64 << 20;
        Class<?> scopes = Class.forName("jdk.incubator.foreign.ResourceScope");
        Class<?> segments = Class.forName("jdk.incubator.foreign.MemorySegment");
        AutoCloseable scope = (AutoCloseable) scopes.getMethod("newSharedScope").invoke(null);
        Object segment = segments.getMethod("allocateNative", long.class, scopes).invoke(null, size, scope);
        ByteBuffer buffer = (ByteBuffer) segments.getMethod("asByteBuffer").invoke(segment);
        Thread reader = new Thread(() -> {
            try {
                for (; ; rounds++) reread(buffer, rounds < 1000 ? 200 : -1);
            } catch (IllegalStateException e) {
                System.out.println("reader stopped");
            }
        });
        reader.start();
        while (rounds < 1000) Thread.sleep(1);
        Thread.sleep(20);
        while (true) {
            try {
                scope.close();
                break;
            } catch (IllegalStateException inUse) {
                Thread.sleep(1);
            }
        }
        reader.join();
    }

    public static void main(String[] args) throws Exception {
        truncatedFile();
        closedScope();
    }
}
