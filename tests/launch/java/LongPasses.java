import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Makes passes over as many MiB as the first argument says, once they are compiled, and prints their results. The other
 * arguments name the kinds of pass. Another thread keeps stopping the world meanwhile, so the event log shows how long
 * each kind makes it wait.
 */
public class LongPasses {
    static final List<String> LOOPS = List.of("search", "sum", "divide", "math", "chase", "nest", "matrix", "lanes",
            "recursion");
    static final List<String> LIBRARY = List.of("new", "newObjects", "newRows", "clone", "copy", "copyOf",
            "copyObjects", "copyChecked", "fill", "mismatch", "hash", "sort", "buffer", "write", "textHash", "equals",
            "compare", "findChar", "findWideChar", "findText", "findOften", "decode", "toChars", "fromChars", "base64",
            "crc32", "crc32c", "adler32", "digest", "ctr", "cbc", "gcm", "multiply", "zip");
    static final int SMALL = 256;

    static volatile boolean isStopping;
    static Object kept;

    interface Pass {
        long run() throws Exception;
    }

    /** Never holds a 9 but at its end. */
    static byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i += 61) bytes[i] = (byte) (i & 7);
        bytes[size - 1] = 9;
        return bytes;
    }

    static String text(int size) {
        return new String(bytes(size), ISO_8859_1);
    }

    static long sample(byte[] bytes) {
        long sum = bytes[bytes.length - 1];
        for (int i = 0; i < bytes.length; i += 61 * 67) sum = sum * 31 + bytes[i];
        return sum;
    }

    static long keep(Object[] array) {
        kept = array;
        return array.length + (array[array.length - 1] == null ? 0 : 1);
    }

    static long keep(byte[] array) {
        kept = array;
        return sample(array);
    }

    static long search(byte[] bytes) {
        int i = 0;
        while (bytes[i] != 9) i++;
        return i;
    }

    static long sum(byte[] bytes) {
        long sum = 0;
        for (byte each : bytes) sum = sum * 3 + each;
        return sum;
    }

    static long divide(int count) {
        long x = count;
        for (int i = 1; i < count; i++) x = Long.MAX_VALUE / (x | 1) % (i + count) + i;
        return x;
    }

    static long math(int count) {
        double x = 1;
        for (int i = 0; i < count; i++) x = StrictMath.sin(x + i) + StrictMath.log(i + 2);
        return (long) (x * 1e6);
    }

    static long chase(int[] next, int count) {
        int at = 0;
        for (int i = 0; i < count; i++) at = next[at];
        return at;
    }

    static long nest(int a, int b) {
        long x = 1;
        for (int i = 0; i < a; i++)
            for (int j = 0; j < b; j++)
                for (int k = 0; k < b; k++) x = x * 31 + (x >>> 7) + k;
        return x;
    }

    static long matrix(double[][] a, double[][] b, double[][] c) {
        for (int i = 0; i < c.length; i++)
            for (int k = 0; k < b.length; k++)
                for (int j = 0; j < b.length; j++) c[i][j] += a[i][k] * b[k][j];
        return (long) c[0][0];
    }

    static long lanes(int[] counts, int limit) {
        for (int i = 0; i < counts.length; i++) {
            double x = i;
            int n = 0;
            while (n < limit && x < 1e300) {
                x = Math.sqrt(x + 2) / (x + 1);
                n++;
            }
            counts[i] = n;
        }
        return counts[counts.length - 1];
    }

    /** Does all of its work on the way back. */
    static long recursion(int depth, int count) {
        long x = depth == 0 ? 1 : recursion(depth - 1, count);
        for (int i = 0; i < count; i++) x = x * 31 + (x >>> 7) + i;
        return x;
    }

    static double[][] ones(int rows, int columns) {
        double[][] matrix = new double[rows][columns];
        for (double[] row : matrix) Arrays.fill(row, 1);
        return matrix;
    }

    static Pass loop(String kind, int size) {
        switch (kind) {
            case "search", "sum" -> {
                byte[] bytes = bytes(size);
                return kind.equals("sum") ? () -> sum(bytes) : () -> search(bytes);
            }
            case "chase" -> {
                int[] next = new int[Integer.highestOneBit(size / 4)];
                for (int i = 0; i < next.length; i++) next[i] = i * 1664525 + 1013904223 & next.length - 1;
                return () -> chase(next, size / 128 + 20);
            }
            case "matrix" -> {
                int n = size == SMALL ? 32 : (int) Math.sqrt(size / 48.0);
                double[][] a = ones(24, n), b = ones(n, n), c = ones(24, n);
                return () -> matrix(a, b, c);
            }
            default -> {
                return switch (kind) {
                    case "divide" -> () -> divide(size / 32 + 20);
                    case "math" -> () -> math(size / 128 + 20);
                    case "nest" -> () -> nest(size / 1024 + 2, 16);
                    case "lanes" -> () -> lanes(new int[32], size / 256 + 20);
                    case "recursion" -> () -> recursion(size == SMALL ? 3 : 2000, size / 8192 + 20);
                    default -> throw new IllegalArgumentException(kind);
                };
            }
        }
    }

    static Pass onBytes(String kind, byte[] bytes) {
        int size = bytes.length;
        byte[] other = bytes.clone();
        return switch (kind) {
            case "new" -> () -> keep(new byte[size]);
            case "newObjects" -> () -> keep(new Object[size / 4]);
            case "newRows" -> () -> keep(new byte[size / SMALL][SMALL]);
            case "clone" -> () -> keep(bytes.clone());
            case "copy" -> () -> {
                System.arraycopy(bytes, 0, bytes, 61, size - 61);
                return sample(bytes);
            };
            case "copyOf" -> () -> keep(Arrays.copyOf(bytes, size + 100));
            case "fill" -> () -> {
                Arrays.fill(bytes, 1, size - 1, (byte) 5);
                return sample(bytes);
            };
            case "mismatch" -> () -> Arrays.mismatch(bytes, 0, size, other, 0, size - 1);
            case "hash" -> () -> Arrays.hashCode(bytes);
            case "write" -> () -> {
                try (FileOutputStream out = new FileOutputStream("/dev/null")) {
                    out.write(bytes);
                }
                return size;
            };
            case "textHash" -> () -> new String(bytes, ISO_8859_1).hashCode();
            case "decode" -> () -> keep(new String(bytes, UTF_8).getBytes(UTF_8));
            case "base64" -> () -> keep(Base64.getDecoder().decode(Base64.getEncoder().encode(bytes)));
            case "crc32" -> () -> checksum(new CRC32(), bytes);
            case "crc32c" -> () -> checksum(new CRC32C(), bytes);
            case "adler32" -> () -> checksum(new Adler32(), bytes);
            case "zip" -> () -> keep(unzip(zip(bytes), size));
            case "digest" -> () -> sample(MessageDigest.getInstance("SHA-256").digest(bytes));
            case "ctr", "cbc", "gcm" -> () -> encrypt(kind, bytes);
            default -> throw new IllegalArgumentException(kind);
        };
    }

    static long checksum(Checksum checksum, byte[] bytes) {
        checksum.update(bytes, 3, bytes.length - 3);
        return checksum.getValue();
    }

    static byte[] zip(byte[] bytes) {
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        deflater.setInput(bytes);
        deflater.finish();
        byte[] packed = new byte[bytes.length];
        deflater.deflate(packed);
        deflater.end();
        return packed;
    }

    static byte[] unzip(byte[] packed, int size) throws DataFormatException {
        Inflater inflater = new Inflater();
        inflater.setInput(packed);
        byte[] bytes = new byte[size];
        inflater.inflate(bytes);
        inflater.end();
        return bytes;
    }

    static long encrypt(String mode, byte[] bytes) throws Exception {
        Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[32], "AES"),
                mode.equals("gcm") ? new GCMParameterSpec(128, new byte[12]) : new IvParameterSpec(new byte[16]));
        if (mode.equals("gcm")) cipher.updateAAD(bytes);
        return keep(cipher.doFinal(bytes));
    }

    static Pass onText(String kind, String text) {
        String same = new String(text.getBytes(ISO_8859_1), ISO_8859_1), wide = "\u0100".concat(text);
        char[] chars = wide.toCharArray();
        return switch (kind) {
            case "equals" -> () -> text.equals(same) ? 1 : 0;
            case "compare" -> () -> text.compareTo(same);
            case "findChar" -> () -> text.indexOf(9);
            case "findWideChar" -> () -> wide.indexOf(9);
            case "findText" -> () -> text.indexOf("\0\t");
            case "findOften" -> () -> text.indexOf("\0\0\t\0");
            case "toChars" -> () -> text.toCharArray()[text.length() - 1] + wide.toCharArray()[text.length()];
            default -> () -> new String(chars).charAt(text.length()) + new String(chars, 1, text.length()).charAt(61);
        };
    }

    static Pass prepare(String kind, int size) {
        switch (kind) {
            case "equals", "compare", "findChar", "findWideChar", "findText", "findOften", "toChars", "fromChars" -> {
                return onText(kind, text(size));
            }
            case "copyObjects", "copyChecked" -> {
                Object[] objects = new Object[size / 4];
                Arrays.fill(objects, kind);
                Class<? extends Object[]> type = kind.equals("copyChecked") ? String[].class : Object[].class;
                return () -> keep(Arrays.copyOf(objects, objects.length, type));
            }
            case "sort" -> {
                long[] keys = new long[size / 64];
                return () -> {
                    Arrays.setAll(keys, i -> (i * 0x9e3779b97f4a7c15L >>> 20) * 0xbf58476d1ce4e5b9L);
                    Arrays.sort(keys);
                    return keys[keys.length / 2];
                };
            }
            case "buffer" -> {
                byte[] bytes = bytes(size);
                return () -> {
                    ByteBuffer direct = kept instanceof ByteBuffer old && old.capacity() == size ? old.clear()
                            : ByteBuffer.allocateDirect(size);
                    kept = direct.put(bytes);
                    int[] swapped = new int[size / 4];
                    direct.flip().asIntBuffer().get(swapped);
                    return swapped[swapped.length - 1];
                };
            }
            case "multiply" -> {
                BigInteger x = BigInteger.ONE.shiftLeft(size / 256 + 200).divide(BigInteger.valueOf(7));
                return () -> x.multiply(x.add(BigInteger.TWO)).divide(x).longValue();
            }
            default -> {
                return LOOPS.contains(kind) ? loop(kind, size) : onBytes(kind, bytes(size));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread(), stopper = new Thread(() -> {
            while (true) {
                if (isStopping) main.getStackTrace();
                LockSupport.parkNanos(1_000_000);
            }
        });
        stopper.setDaemon(true);
        stopper.start();
        for (String name : Arrays.asList(args).subList(1, args.length)) {
            for (String kind : name.equals("loops") ? LOOPS : name.equals("library") ? LIBRARY : List.of(name)) {
                Pass small = prepare(kind, SMALL), large = prepare(kind, Integer.parseInt(args[0]) << 20);
                for (int i = 0; i < 3000; i++) small.run();
                isStopping = true;
                // The first pass leaves code that did not expect so much, and the second runs what takes its place.
                long first = large.run();
                for (int i = 0; i < 3000; i++) small.run();
                System.out.println(kind + " " + first + " " + large.run());
                isStopping = false;
            }
        }
    }
}
