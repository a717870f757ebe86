import java.util.Random;

/** Has native code look up classes and methods, construct objects and call Java, in short and long bursts. */
public final class JniCallbacks implements Workload {
    private static final int BURSTS = 5000;

    private record Event(int code, double weight) {}

    private static final class Listener {
        long accept(Event event) {
            return (long) (event.code() * event.weight());
        }
    }

    static {
        System.loadLibrary("natives");
    }

    private final int[] starts;

    public JniCallbacks(int scale, long seed) {
        starts = new Random(seed).ints(BURSTS * scale).toArray();
    }

    private static native long replay(Listener listener, int first, int count);

    private static int scramble(int value) {
        return value * 31 + 7;
    }

    @Override
    public long run() {
        Listener listener = new Listener();
        long checksum = 0;
        for (int i = 0; i < starts.length; i++) {
            checksum = checksum * 31 + replay(listener, starts[i], i % 100 == 0 ? 1000 : 2);
        }
        return checksum;
    }
}
