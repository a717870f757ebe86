// flags: -Xverify:none
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.function.IntSupplier;

/** With verification off, a class may declare a member twice. */
public class UnverifiedDuplicates {
    public static class Twins implements IntSupplier {
        int field1, field2;

        static int twin1() { return 7; }
        static int twin2() { return 7; }
        // Enough methods that they are found by hashing.
        int a() { return 1; }
        int b() { return a(); }
        int c() { return b(); }
        int d() { return c(); }
        int e() { return d(); }
        int f() { return e(); }

        public int getAsInt() {
            field2 = 10;
            return twin1() + twin2() + field1 + f();
        }
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = UnverifiedDuplicates.class.getResourceAsStream("UnverifiedDuplicates$Twins.class")) {
            String bytes = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
            bytes = bytes.replace("twin2", "twin1").replace("field2", "field1");
            Class<?> twins = MethodHandles.lookup().defineClass(bytes.getBytes(StandardCharsets.ISO_8859_1));
            System.out.println(twins.getDeclaredFields().length + " fields");
            System.out.println(((IntSupplier) twins.getConstructor().newInstance()).getAsInt());
        }
    }
}
