import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.StringConcatFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.IntSupplier;

/** Puts a secret of twelve letters wherever the VM might pick it up: strings, arrays, handles and classes. */
public class Secrets {
    static final String SECRET = System.getenv("SECRET").intern();
    static final byte[] BYTES = SECRET.getBytes(StandardCharsets.ISO_8859_1);
    static final char[] CHARS = SECRET.toCharArray();
    static final long[] WORDS = {ByteBuffer.wrap(BYTES).order(ByteOrder.LITTLE_ENDIAN).getLong()};
    static final List<String> LIST = List.of(SECRET, System.getProperty("secret"));
    static final MethodHandle JOIN = joiner();

    /** The test's secret takes the place of this field's name, and of the text. */
    public static class Template implements IntSupplier {
        int xxxxxxxxxxxx;

        @Override
        public int getAsInt() { return hot(); }

        int hot() {
            String text = "xxxxxxxxxxxx";
            return xxxxxxxxxxxx++ ^ (text.charAt(0) | text.charAt(1) << 8 | text.charAt(2) << 16 | text.charAt(3) << 24);
        }
    }

    static class Maker extends ClassLoader {
        Class<?> make(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length, Secrets.class.getProtectionDomain());
        }
    }

    static MethodHandle joiner() {
        try {
            MethodType type = MethodType.methodType(String.class, int.class);
            return StringConcatFactory.makeConcatWithConstants(MethodHandles.lookup(), "join", type, SECRET + "\1")
                    .dynamicInvoker();
        } catch (Exception exception) {
            throw new IllegalStateException(exception);
        }
    }

    static long hot(int i) throws Throwable {
        // A compiler that folds these reads has four letters in one number.
        int packed = SECRET.charAt(0) | SECRET.charAt(1) << 8 | SECRET.charAt(2) << 16 | SECRET.charAt(3) << 24;
        return (packed ^ i) + (SECRET.hashCode() ^ i) + (WORDS[0] ^ i) + BYTES[2] + CHARS[3] + LIST.get(i & 1).length()
                + ((String) JOIN.invokeExact(i)).length() + ("a literal of the program".equals(SECRET) ? 1 : 0);
    }

    static byte[] template() throws IOException {
        try (InputStream stream = Secrets.class.getResourceAsStream("Secrets$Template.class")) {
            String bytes = new String(stream.readAllBytes(), StandardCharsets.ISO_8859_1);
            return bytes.replace("x".repeat(12), SECRET).getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    public static void main(String[] arguments) throws Throwable {
        Class<?>[] made = {
            new Maker().make(template()),
            MethodHandles.lookup().defineHiddenClass(template(), true).lookupClass(),
            MethodHandles.lookup().defineClass(template()),
        };
        long sum = arguments[0].length();
        for (Class<?> each : made) {
            IntSupplier supplier = (IntSupplier) each.getConstructor().newInstance();
            for (int i = 0; i < 1000; i++) sum += hot(i) + supplier.getAsInt();
        }
        try {
            Class.forName(SECRET);
        } catch (ClassNotFoundException expected) {
            System.out.println("sum " + sum);
        }
    }
}
