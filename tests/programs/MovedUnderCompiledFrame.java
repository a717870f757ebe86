// flags: -Xmx64m -Xmn4m -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,MovedUnderCompiledFrame::hold -XX:CompileCommand=dontinline,MovedUnderCompiledFrame::*
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/**
 * The collector moves an object that only a compiled frame holds, and the frame reads it afterwards. Nothing but hold()
 * is compiled, so the counter of objects moved under compiled frames can only count its references.
 */
public class MovedUnderCompiledFrame {
    static final class Parcel {
        long weight;
        int[] contents;
    }

    static final Unsafe UNSAFE = unsafe();
    static final Object[] PROBE = new Object[1];
    static Runnable meanwhile = () -> {};
    static int distance;
    static volatile Object garbage;

    static long hold(int seed) {
        Parcel parcel = new Parcel();
        parcel.weight = seed * 1_000_000_007L;
        parcel.contents = new int[] {seed, seed + 1, seed + 2};
        int before = addressOf(parcel);
        pause();
        distance = addressOf(parcel) - before;
        return parcel.weight + parcel.contents[2];
    }

    static void pause() {
        meanwhile.run();
    }

    /** The bits of a reference to the object. The probe lets go of it again. */
    static int addressOf(Object object) {
        PROBE[0] = object;
        int bits = UNSAFE.getInt(PROBE, (long) Unsafe.ARRAY_OBJECT_BASE_OFFSET);
        PROBE[0] = null;
        return bits;
    }

    static void fillEden() {
        for (int i = 0; i < 16 * 1024; i++) garbage = new byte[1024];
    }

    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) hold(i);
        meanwhile = MovedUnderCompiledFrame::fillEden;
        System.out.println("after young collections: " + hold(7) + ", moved " + (distance != 0));
        meanwhile = System::gc;
        System.out.println("after a full collection: " + hold(9) + ", moved " + (distance != 0));
    }

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
