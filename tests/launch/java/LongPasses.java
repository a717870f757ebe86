import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * Makes passes over an array of as many MiB as the second argument says, once they are compiled. Another thread keeps
 * stopping the world meanwhile, so the event log shows how long each kind of pass makes it wait.
 */
public class LongPasses {
    static int search(byte[] bytes) {
        int i = 0;
        while (bytes[i] != 9) i++;
        return i;
    }

    static long pass(String kind, byte[] bytes, String text) {
        switch (kind) {
            case "hash":
                return Arrays.hashCode(bytes);
            case "text":
                return text.hashCode();
            case "fill":
                Arrays.fill(bytes, 1, bytes.length - 1, (byte) 5);
                return bytes[0] + bytes[1] + bytes[bytes.length - 2] + bytes[bytes.length - 1];
            case "copy":
                System.arraycopy(bytes, 0, bytes, 1, bytes.length - 2);
                return bytes[1];
            case "search":
                return search(bytes);
            case "sum":
                long sum = 0;
                for (byte each : bytes) sum = sum * 3 + each;
                return sum;
            case "checksum":
                CRC32 checksum = new CRC32();
                checksum.update(bytes);
                return checksum.getValue();
            default:
                throw new IllegalArgumentException(kind);
        }
    }

    static long passes(String kind, int size, int count) {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i += 61) bytes[i] = (byte) (i & 7);
        bytes[size - 1] = 9;
        long sum = 0;
        for (int i = 0; i < count; i++)
            sum += pass(kind, bytes, kind.equals("text") ? new String(bytes, StandardCharsets.ISO_8859_1) : null);
        return sum;
    }

    public static void main(String[] args) {
        Thread main = Thread.currentThread(), stopper = new Thread(() -> {
            while (true) {
                main.getStackTrace();
                java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
            }
        });
        stopper.setDaemon(true);
        passes(args[0], 100, 20_000);
        stopper.start();
        System.out.println(passes(args[0], Integer.parseInt(args[1]) << 20, 3));
    }
}
