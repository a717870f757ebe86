import java.io.File;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A compiled spin loop sees a plain field change, and compiled copies survive a mapped file's shrinking. */
public class JitWaitsAndFaults {
    static final int SIZE = 1 << 14;
    static final byte[] BYTES = new byte[256];

    static boolean isReleased;
    static int spins;

    static void spin() throws InterruptedException {
        Thread waiter = new Thread(() -> {
            while (!isReleased) {
                spins++;
                Thread.onSpinWait();
            }
        });
        waiter.start();
        while (spins < 2_000_000) Thread.sleep(1);
        isReleased = true;
        waiter.join();
        System.out.println("released");
    }

    static void copy(ByteBuffer mapped) { mapped.get(0, BYTES); }

    // The error may come some time after the access.
    static void untilError(String what, Runnable access) {
        try {
            while (true) {
                access.run();
                Thread.yield();
            }
        } catch (InternalError e) {
            System.out.println(what + " failed");
        }
    }

    static void shrinkingFile() throws Exception {
        File path = File.createTempFile("mapped", null);
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            path.delete();
            ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            // The start of this slice stays in the file.
            ByteBuffer slice = mapped.slice(SIZE / 2 - 128, 256);
            for (int i = 0; i < 30_000; i++) {
                copy(slice);
            }
            file.setLength(SIZE / 2);
            untilError("copy", () -> copy(slice));
        }
    }

    public static void main(String[] args) throws Exception {
        spin();
        shrinkingFile();
    }
}
