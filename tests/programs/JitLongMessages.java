import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Checksums, digests and ciphers give the library's results for messages of many sizes, alignments and overlaps. */
public class JitLongMessages {
    interface Step { long run(int i, int size) throws Exception; }

    static final byte[] DATA = new byte[2600];

    /** Short messages get the code compiled. The long ones end on and around the edges of its batches. */
    static void check(String name, Step step) {
        long sum = 0;
        for (int i = 0; i < 2_000; i++) {
            int size = i < 1_500 ? i % 37 : i % 2 == 0 ? i * 37 % 2500 : i / 2 % 39 * 64 + i % 3;
            try {
                sum = sum * 31 + step.run(i, size);
            } catch (Exception e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + sum);
    }

    static long hash(byte[] bytes, int size) {
        CRC32 sum = new CRC32();
        sum.update(bytes, 0, size);
        return sum.getValue();
    }

    static void checksums() {
        ByteBuffer direct = ByteBuffer.allocateDirect(DATA.length).put(DATA);
        byte[] ones = new byte[200_001];
        Arrays.fill(ones, (byte) -1);
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            check(sum.getClass().getSimpleName(), (i, size) -> {
                sum.update(i);
                sum.update(i == 1_900 ? ones : DATA, i % 7, i == 1_900 ? 199_990 : size);
                direct.clear().put(i % 9, (byte) i);
                sum.update(direct.position(i % 9).limit(i % 9 + size));
                return sum.getValue();
            });
        }
    }

    static void stream(String name, Cipher cipher) {
        byte[] buffer = DATA.clone();
        check(name, (i, size) -> {
            int count = cipher.update(i % 5 < 3 ? DATA : buffer, i % 7, size, buffer, i % 5 == 3 ? i % 7 : i % 11);
            return count * 31L + hash(buffer, size + 40);
        });
    }

    static void ciphers() throws Exception {
        int keyBytes = 16;
        for (String name : List.of("ECB", "CBC", "CTR")) {
            for (int mode : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
                Cipher cipher = Cipher.getInstance("AES/" + name + "/NoPadding");
                IvParameterSpec start = name.equals("ECB") ? null : new IvParameterSpec(DATA, 50, 16);
                cipher.init(mode, new SecretKeySpec(DATA, 0, keyBytes, "AES"), start);
                stream(name + " " + mode, cipher);
                keyBytes = keyBytes == 32 ? 16 : keyBytes + 8;
            }
        }
        SecretKeySpec key = new SecretKeySpec(DATA, 0, 16, "AES");
        Cipher counter = Cipher.getInstance("AES/CTR/NoPadding");
        check("carry", (i, size) -> {
            byte[] start = ByteBuffer.allocate(16).putLong(i % 3 - 1).putLong(-(i % 170)).array();
            counter.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(start));
            return hash(counter.doFinal(DATA, 0, size + 1), size + 1);
        });
        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        gcm.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, DATA, 16, 12));
        stream("GCM", gcm);
        System.out.println("tag " + Arrays.hashCode(gcm.doFinal()));

        // The second counter wraps round in the middle of a long message.
        for (int first : new int[] {1, -3_000}) {
            Cipher chacha = Cipher.getInstance("ChaCha20");
            ChaCha20ParameterSpec nonce = new ChaCha20ParameterSpec(Arrays.copyOf(DATA, 12), first);
            chacha.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(DATA, 0, 32, "ChaCha20"), nonce);
            stream("ChaCha20 " + first, chacha);
        }
    }

    public static void main(String[] args) throws Exception {
        new Random(11).nextBytes(DATA);
        checksums();
        for (String name : List.of("MD5", "SHA-256", "SHA-384", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            check(name, (i, size) -> {
                digest.update(DATA, i % 7, size / 4);
                return Arrays.hashCode(digest.digest());
            });
        }
        ciphers();
        String latin = "d\u00e9j\u00e0 vu ".repeat(10);
        check("compare", (i, size) -> {
            String narrow = latin.substring(0, i % 67), wide = latin.substring(0, i % 71) + (char) (0x100 + i * 32);
            return narrow.compareTo(wide) * 31L + (wide + latin).compareTo(narrow);
        });
    }
}
