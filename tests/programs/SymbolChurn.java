import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.IntSupplier;

/** Defines classes with names of their own and drops most, so that their names are freed while the others' stay valid. */
public class SymbolChurn {
    public static class Named00000 implements IntSupplier {
        Named00000[] field00000 = {this};

        public int getAsInt() { return pick(field00000).field00000.length; }

        static Named00000 pick(Named00000[] all) { return all[0]; }
    }

    static class Definer extends ClassLoader {
        Class<?> define(String name, byte[] bytes) { return defineClass(name, bytes, 0, bytes.length); }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = SymbolChurn.class.getResourceAsStream("SymbolChurn$Named00000.class").readAllBytes();
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        List<Class<?>> kept = new ArrayList<>();
        int sum = 0;
        for (int i = 0; i < 3000; i++) {
            // Each name comes twice, the second time after it has died.
            String digits = String.valueOf(10_000 + i % 1500);
            bytes = template.replace("00000", digits).getBytes(StandardCharsets.ISO_8859_1);
            Class<?> defined = new Definer().define("SymbolChurn$Named" + digits, bytes);
            sum += ((IntSupplier) defined.getConstructor().newInstance()).getAsInt();
            if (i % 701 == 0) kept.add(defined);
            if (i % 500 == 499) System.gc();
        }
        System.out.println(sum);
        for (Class<?> survivor : kept) {
            var field = survivor.getDeclaredFields()[0];
            var lookup = MethodHandles.privateLookupIn(survivor, MethodHandles.lookup());
            lookup.findGetter(survivor, field.getName(), field.getType());
            System.out.println(field + " " + (Class.forName(survivor.getName(), false, survivor.getClassLoader()) == survivor));
        }
    }
}
