import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Checksums, digests, ciphers, fills and monitor queries give the same results hot as cold, on bad arguments too. */
public class JitLibraryLeaves {
    interface Step { long run(int i, boolean odd) throws Throwable; }

    static void check(String name, Step step) {
        long sum = 0;
        for (int i = 0; i < 12_000; i++) {
            try {
                sum = sum * 31 + step.run(i, i >= 8_000 && i % 101 == 0);
            } catch (Throwable e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + sum);
    }

    static final byte[] DATA = new byte[400];
    static final Class<?>[] TYPES = {String.class, Map.Entry.class, int.class, Step[].class, JitLibraryLeaves.class, Step.class};

    static class Plain {
        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    static class Shape extends Plain implements Cloneable {
        int size;
        @Override Shape copy() throws CloneNotSupportedException { return (Shape) super.copy(); }
        long measure() { return size; }
    }

    static class Ring extends Shape {
        String name = "ring";
        long hole = 1L << 40;
        @Override long measure() { return size + hole + name.length(); }
    }

    static long checksum(Checksum sum, int i, boolean odd) {
        sum.update(i);
        sum.update(DATA, odd ? 399 : i % 7, i % 331);
        return sum.getValue();
    }

    static String text(int i) {
        return new String(DATA, i % 5, i % 41, StandardCharsets.ISO_8859_1) + (i % 3 == 0 ? "\u20ac" : "");
    }

    public static void main(String[] args) throws Exception {
        new Random(7).nextBytes(DATA);
        for (Checksum sum : List.of(new CRC32(), new CRC32C()))
            check(sum.getClass().getSimpleName(), (i, odd) -> checksum(sum, i, odd));
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            check(name, (i, odd) -> {
                digest.update(DATA, i % 7, i % 90);
                return Arrays.hashCode(digest.digest());
            });
        }
        for (String name : List.of("AES/CTR", "AES/CBC", "DES/CTR")) {
            for (int mode : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
                Cipher cipher = Cipher.getInstance(name + "/NoPadding");
                byte[] start = new byte[cipher.getBlockSize()], buffer = DATA.clone();
                Arrays.fill(start, 0, start.length - 1, (byte) -1);
                cipher.init(mode, new SecretKeySpec(DATA, 0, start.length, name.substring(0, 3)), new IvParameterSpec(start));
                int most = name.startsWith("AES") ? 300 : 20;
                check(name + " " + mode, (i, odd) -> {
                    int count = cipher.update(i % 2 == 0 ? DATA : buffer, i % 7, i % most, buffer, odd ? 390 : i % 5);
                    return count * 31L + Arrays.hashCode(buffer);
                });
            }
        }
        for (int bytes = 16; bytes <= 32; bytes += 8) {
            for (int mode : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
                Cipher cipher = Cipher.getInstance("AES/ECB/NoPadding");
                cipher.init(mode, new SecretKeySpec(DATA, 0, bytes, "AES"));
                check("AES " + bytes + " " + mode, (i, odd) -> Arrays.hashCode(cipher.update(DATA, i % 300, 16)));
            }
        }
        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        gcm.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(DATA, 0, 16, "AES"), new GCMParameterSpec(128, DATA, 16, 12));
        check("GCM", (i, odd) -> Arrays.hashCode(gcm.update(DATA, i % 9, i % 391)));
        System.out.println("tag " + Arrays.hashCode(gcm.doFinal()));

        check("Base64", (i, odd) -> {
            Base64.Encoder encoder = i % 3 == 0 ? Base64.getEncoder() : i % 3 == 1 ? Base64.getUrlEncoder() : Base64.getMimeEncoder();
            Base64.Decoder decoder = i % 3 == 0 ? Base64.getDecoder() : i % 3 == 1 ? Base64.getUrlDecoder() : Base64.getMimeDecoder();
            byte[] letters = encoder.encode(Arrays.copyOfRange(DATA, i % 100, i % 100 + i % 211));
            if (i % 5 == 0 && letters.length > 0) letters[i % letters.length] = (byte) (i / 5);
            return Arrays.hashCode(letters) * 31L + Arrays.hashCode(decoder.decode(letters));
        });

        check("fill", (i, odd) -> {
            int from = i % 5, to = odd ? 30 : 5 + i % 15;
            byte[] bytes = new byte[20];
            boolean[] flags = new boolean[20];
            char[] chars = new char[20];
            int[] ints = odd && i % 2 == 0 ? null : new int[20];
            double[] doubles = new double[20];
            String[] strings = {"a", "b", "c", "d", "e"};
            Arrays.fill(ints, i % 3 - 1);
            Arrays.fill(bytes, from, to, (byte) i);
            Arrays.fill(flags, from, to, i % 2 == 0);
            Arrays.fill(chars, from, to, (char) -i);
            Arrays.fill(doubles, from, to, i / 7.0);
            Arrays.fill(strings, 0, from, null);
            return Arrays.deepHashCode(new Object[] {bytes, flags, chars, ints, doubles, strings});
        });
        check("copies", (i, odd) -> {
            String[] strings = {"a", "b", "c", "d", "e"};
            return Arrays.deepHashCode(new Object[] {strings.clone(), Arrays.copyOf(strings, i % 9, Object[].class),
                Arrays.copyOfRange(strings, odd ? i % 9 - 2 : i % 6, 7)});
        });
        check("strings", (i, odd) -> {
            String text = text(i), other = text(i + (i % 2) * 123);
            return text.hashCode() + (text.equals(other) ? 1 : 0) + Arrays.hashCode(text.toCharArray())
                    + Arrays.hashCode(text.getBytes(StandardCharsets.ISO_8859_1));
        });
        Shape[] shapes = {new Shape(), new Ring(), new Ring() {}, new Shape() {}};
        check("clone", (i, odd) -> {
            Shape shape = shapes[i % shapes.length];
            shape.size = i;
            return odd ? new Plain().copy().hashCode() : shape.copy().measure();
        });
        check("wide", (i, odd) -> new String(new char[] {'a', '\u20ac', (char) i, 'b'}, i % 2, odd ? 4 : i % 4).hashCode());
        Object[] arrays = {new int[3], new long[3], new double[3], new char[3], new boolean[3], new String[3], "no array", null};
        check("elements", (i, odd) -> {
            Object[] values = {i, (byte) i, (char) i, i * 0.5f, i % 2 == 0, "text", null};
            Object array = arrays[i % (odd ? 8 : 6)];
            java.lang.reflect.Array.set(array, odd ? i % 5 - 1 : i % 3, values[i % values.length]);
            return Objects.hashCode(java.lang.reflect.Array.get(array, odd ? i % 7 : i / 6 % 3));
        });
        check("modifiers", (i, odd) -> (odd ? Thread.State.class : TYPES[i % TYPES.length]).getModifiers());
        Object lock = new Object();
        check("monitors", (i, odd) -> {
            if (odd) lock.notify();
            Object own = new Object();
            synchronized (i % 2 == 0 ? lock : own) {
                if (i % 2 == 0) lock.notifyAll();
                return (Thread.holdsLock(lock) ? 1 : 0) + (Thread.holdsLock(own) ? 2 : 0);
            }
        });
        long start = System.currentTimeMillis();
        check("clock", (i, odd) -> Math.abs(System.currentTimeMillis() - start) < 600_000 ? 1 : 0);
    }
}
