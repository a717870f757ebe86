import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Reads a good address until the method is hot, and then a bad one. */
public class Crash {
    static final Unsafe UNSAFE = unsafe();

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int peek(long address) {
        return UNSAFE.getInt(address);
    }

    public static void main(String[] args) {
        long good = UNSAFE.allocateMemory(4);
        for (int i = 0; i < 50_000; i++) peek(good);
        System.out.println(peek(16));
    }
}
