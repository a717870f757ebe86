import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Runs a class, a method and a thread whose names hold what JSON and UTF-8 have trouble with. */
public class Names extends ClassLoader {
    public static class XXXXXXXXXXXXXXXXXXXX implements Runnable {
        static int sum;

        static void XXXXXXXXXXXXXXXXXXXX(int i) {
            sum += i + "XXXXXXXXXXXXXXXXXXXX".length();
        }

        public void run() {
            for (int i = 0; i < 30_000_000; i++) XXXXXXXXXXXXXXXXXXXX(i);
        }
    }

    // In modified UTF-8: a quote, a backslash, a newline, a tab, NUL, an e acute, an emoji and a lone surrogate.
    static final String ODD = "a\"\\\n\t\u00c0\u0080\u00c3\u00a9\u00ed\u00a0\u00bd\u00ed\u00b8\u0080\u00ed\u00a0\u0080zz";

    public static void main(String[] args) throws Exception {
        String plain = "X".repeat(ODD.length());
        byte[] bytes;
        try (InputStream in = Names.class.getResourceAsStream("Names$" + plain + ".class")) {
            String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
            bytes = text.replace(plain, ODD).getBytes(StandardCharsets.ISO_8859_1);
        }
        Class<?> odd = new Names().defineClass(null, bytes, 0, bytes.length);
        Thread thread = new Thread((Runnable) odd.getConstructor().newInstance(), "t\"\n\u00e9");
        thread.start();
        thread.join();
    }
}
