import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Exercises JNI through library.c. */
public class NativeInterface {
    static long total = 40;
    short small = -2;

    static native double mix(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text, long last);
    static native float crowded(int a, int b, int c, int d, double e, double f, double g, double h, double i, double j,
                                double k, float l, float m, byte n, double o, long p, int q, int r, int s, String t);
    native short overcrowded(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, float k, byte l,
                             Object absent, String m);
    static native int overloaded(int value);
    static native int overloaded(int[] values);
    static native String registered(String text);
    static native void missing();
    native String callBack();
    static native void reverse(int[] values);
    static native void readPastEnd(int[] values);
    static native void store(Object[] array, Object value);
    static native Object survive(Object object);
    static native ByteBuffer direct();
    static native void onNewThread(Runnable task);
    static native void call(Runnable task);

    static void recurse() {
        call(NativeInterface::recurse);
    }

    String describe(byte b, float f, long j, Object o) {
        return b + " " + f + " " + j + " " + o;
    }

    static void show(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable thrown) {
            System.out.println(thrown);
        }
    }

    public static void main(String[] args) {
        System.loadLibrary("native_interface");
        int[] values = {1, 2, 3};
        show(() -> mix(true, (byte) -2, '\uffff', (short) -4, 5, 1L << 40, 0.5f, 0.25, "\u00e9\0", 7));
        show(() -> crowded(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, (byte) -14, 15, 16, 17, 18, 19, "twenty"));
        show(() -> new NativeInterface().overcrowded(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, (byte) -12, null, "four"));
        show(() -> overloaded(4) + " " + overloaded(values));
        show(() -> registered("abcd"));
        show(() -> registered(null));
        show(() -> { missing(); return null; });
        show(() -> new NativeInterface().callBack() + " " + total);
        show(() -> { reverse(values); return Arrays.toString(values); });
        show(() -> { readPastEnd(values); return null; });
        show(() -> { store(new int[2][][], "text"); return null; });
        show(() -> survive(values) == values);
        show(() -> direct().get(1) + " " + direct().capacity());
        for (int i = 0; i < 2; i++) show(() -> { recurse(); return null; });
        onNewThread(() -> show(() -> Thread.currentThread().getName() + " " + Thread.currentThread().isDaemon()));
    }
}
