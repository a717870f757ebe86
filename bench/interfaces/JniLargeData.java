import java.util.Random;

/** Moves long arrays and long strings, of ASCII and of other text, into native code and back. */
public final class JniLargeData implements Workload {
    private static final int PASSES = 40;

    static {
        System.loadLibrary("natives");
    }

    private final int[] values;
    private final String[] texts;
    private final int passes;

    public JniLargeData(int scale, long seed) {
        Random random = new Random(seed);
        passes = PASSES * scale;
        values = random.ints(250_000).toArray();
        texts = new String[] {text(random, 'e'), text(random, '\u00e9'), text(random, '\u20ac')};
    }

    private static String text(Random random, char rare) {
        char[] letters = new char[30_000];
        for (int i = 0; i < letters.length; i++) {
            letters[i] = random.nextInt(50) == 0 ? rare : (char) ('a' + random.nextInt(26));
        }
        return new String(letters);
    }

    private static native int[] negated(int[] values);
    private static native long sample(int[] values);
    private static native String recoded(String text);

    @Override
    public long run() {
        long checksum = 0;
        for (int pass = 0; pass < passes; pass++) {
            checksum = checksum * 31 + sample(negated(values));
            for (String text : texts) {
                String copy = recoded(text);
                checksum += text.startsWith(copy) ? copy.length() : 0;
            }
        }
        return checksum;
    }
}
