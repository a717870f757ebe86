// flags: -Xmn160m -XX:SurvivorRatio=1
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import sun.misc.Unsafe;

/** Operations on arrays so long that the VM does them in pieces, between which a collection may move the arrays. */
public class MemLongArrays {
    static final int SIZE = 5 * 1024 * 1024 + 24, STEP = 4099;

    static byte[] marked() {
        byte[] bytes = new byte[SIZE];
        for (int i = 0; i < SIZE; i += STEP) bytes[i] = (byte) (i / STEP | 1);
        return bytes;
    }

    static long sum(Checksum checksum, byte[] bytes) {
        checksum.update(bytes, 1, bytes.length - 1);
        return checksum.getValue();
    }

    static void print(String name, byte[] bytes) {
        long sum = sum(new CRC32(), bytes);
        System.out.print(name);
        System.out.print(' ');
        System.out.println(sum);
    }

    /** The objects are younger than the array, so only its cards keep them alive. */
    static Object[] boxes() {
        Object[] boxes = new Object[SIZE / 4];
        for (int i = 0; i < boxes.length; i += 50 * STEP) boxes[i] = Long.valueOf(1000L + i);
        return boxes;
    }

    static void print(String name, Object[] boxes) {
        System.out.print(name);
        long sum = 0;
        for (int i = 0; i < boxes.length; i++) {
            if (boxes[i] != null) sum = sum * 31 + (Long) boxes[i] + i;
        }
        System.out.print(' ');
        System.out.println(sum);
    }

    /** Later rounds get memory that has been used. */
    static void allocations() {
        for (int i = 0; i < 4; i++) {
            byte[] bytes = new byte[4 * SIZE];
            print("new", bytes);
            for (int part = 0; part < 4; part++) System.arraycopy(marked(), 0, bytes, part * SIZE, SIZE);
            if (i % 2 == 1) print("new objects", new Object[SIZE]);
        }
    }

    static void copies() {
        print("clone", marked().clone());
        print("longer", Arrays.copyOf(marked(), 2 * SIZE));
        for (int distance : new int[] {1, 3 << 20}) {
            byte[] bytes = marked();
            System.arraycopy(bytes, 0, bytes, distance, SIZE - distance);
            print("up", bytes);
            bytes = marked();
            System.arraycopy(bytes, distance, bytes, 0, SIZE - distance);
            print("down", bytes);
        }
    }

    static void references() {
        print("clone", boxes().clone());
        Object[] old = new Object[SIZE / 4];
        System.gc();
        System.arraycopy(boxes(), 0, old, 1, old.length - 1);
        System.arraycopy(old, 0, old, 200, old.length - 200);
        print("into old", old);
        Object[] mixed = boxes();
        mixed[mixed.length / 2] = "text";
        Long[] numbers = new Long[mixed.length];
        try {
            System.arraycopy(mixed, 0, numbers, 0, mixed.length);
        } catch (ArrayStoreException e) {
            print("up to a mismatch", numbers);
        }
    }

    static void unsafe() throws ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long base = Unsafe.ARRAY_BYTE_BASE_OFFSET;
        byte[] bytes = marked();
        unsafe.setMemory(bytes, base + 5, SIZE - 10000, (byte) 3);
        print("set", bytes);
        bytes = marked();
        unsafe.copyMemory(bytes, base, bytes, base + 7, SIZE - 7);
        print("copy", bytes);
        ByteBuffer direct = ByteBuffer.allocateDirect(SIZE).put(marked()).flip();
        long[] swapped = new long[SIZE / 8];
        direct.asLongBuffer().get(swapped);
        System.out.println(Arrays.hashCode(swapped));
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        allocations();
        System.out.println(sum(new CRC32C(), marked()));
        System.out.println(sum(new Adler32(), marked()));
        copies();
        references();
        unsafe();
    }
}
