// flags: -XX:-RestrictContended -Dsun.reflect.noInflation=true
import java.io.*;
import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.security.Permission;
import java.util.*;
import java.util.concurrent.Callable;

/** Linking of classes that no compiler would produce together. A loader makes them by renaming texts in their pools. */
public class LinkageRules {
    /** Defines this program's nested classes afresh. A rule "Class old new" replaces one text in that class. */
    static class Renamer extends ClassLoader {
        final Map<String, String> rules = new HashMap<>();

        Renamer(String... rules) {
            super("renamer", LinkageRules.class.getClassLoader());
            for (String rule : rules) {
                int split = rule.lastIndexOf(' ');
                this.rules.put("LinkageRules$" + rule.substring(0, split), rule.substring(split + 1));
            }
        }

        byte[] bytes(String name) throws IOException {
            var in = new DataInputStream(getParent().getResourceAsStream(name + ".class"));
            var result = new ByteArrayOutputStream();
            var out = new DataOutputStream(result);
            out.writeLong(in.readLong());
            int count = in.readUnsignedShort();
            out.writeShort(count);
            for (int i = 1; i < count; i++) {
                int tag = in.read();
                out.write(tag);
                if (tag == 1) {
                    String text = in.readUTF();
                    out.writeUTF(rules.getOrDefault(name + " " + text, text));
                } else {
                    out.write(in.readNBytes("  04488224444  3244".charAt(tag) - '0'));
                    if (tag == 5 || tag == 6) i++;
                }
            }
            in.transferTo(out);
            return result.toByteArray();
        }

        Class<?> define(String name, String from) throws IOException {
            byte[] bytes = bytes(from);
            return defineClass(name, bytes, 0, bytes.length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("LinkageRules") || name.endsWith("$Far")) return super.loadClass(name, resolve);
            try {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : define(name, name);
            } catch (IOException | NullPointerException e) {
                throw new ClassNotFoundException(name);
            }
        }

        Object call(String name) throws Exception {
            return ((Callable<?>) loadClass("LinkageRules$" + name).getConstructor().newInstance()).call();
        }
    }

    static void show(String what, Callable<?> action) {
        Object outcome;
        try {
            outcome = action.call();
        } catch (Throwable e) {
            outcome = e;
        }
        System.out.println(what + ": " + String.valueOf(outcome).replaceAll("@[0-9a-f]+", "@id"));
    }

    static void run(String name, String... rules) {
        show(name, () -> new Renamer(rules).call(name));
    }

    public static class Base {
        int size() { return 1; }
    }

    public abstract static class Middle extends Base {
        abstract int other();
    }

    public static class Leaf extends Middle {
        int other() { return 2; }
    }

    public static class AbstractSelected implements Callable<Object> {
        public Object call() { return ((Base) new Leaf()).size(); }
    }

    public static class AbstractSuperCall extends Leaf implements Callable<Object> {
        public Object call() { return super.size(); }
    }

    public interface Task {
        int work();
    }

    public interface Described {
        default String describe() { return "described"; }
    }

    public abstract static class Partial implements Task {}

    public static class Worker extends Partial {
        public int work() { return 3; }
        protected int rest() { return 4; }
    }

    public static class DescribedWorker implements Task, Described {
        public int work() { return 5; }
    }

    public static class ByVirtual implements Callable<Object> {
        public Object call() {
            int sum = 0;
            for (int i = 0; i < 30_000; i++) sum += work(new Worker());
            return sum;
        }

        static int work(Partial partial) { return partial.work(); }
    }

    public static class ByInterface implements Callable<Object> {
        public Object call() { return ((Task) new Worker()).work(); }
    }

    public static class WithDefaults implements Callable<Object> {
        public Object call() { return new DescribedWorker().work(); }
    }

    public static class Secretive {
        private static int secret = 6;
    }

    public static class Nosy implements Callable<Object> {
        public Object call() { return Secretive.secret; }
    }

    public static class Shared {
        public static Base value;
    }

    public static class ByFieldHandle implements Callable<Object> {
        public Object call() throws Exception {
            Class<?> shared = Class.forName("LinkageRules$Shared", true, ClassLoader.getSystemClassLoader());
            Class<?> theirs = shared.getField("value").getType();
            try {
                return MethodHandles.lookup().findStaticGetter(shared, "value", Base.class);
            } catch (ReflectiveOperationException e) {
                return (theirs == Base.class) + " " + e.getClass() + " " + e.getCause();
            }
        }
    }

    public interface Near {
        default Base near() { return null; }
    }

    /** Only the application's loader defines this one. */
    public interface Far {
        default Base far() { return null; }
    }

    public static class Torn implements Near, Far {}

    public static class ByConflict implements Callable<Object> {
        public Object call() throws Exception {
            // Each loader now has a Base of its own.
            Class.forName(Base.class.getName(), false, ClassLoader.getSystemClassLoader());
            try {
                return new Torn().near();
            } catch (LinkageError e) {
                return e.getClass();
            }
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Padded {
        String value() default "";
    }

    public static class Counters {
        int plain;
        @Padded("pair") int first;
        @Padded Object alone;
        @Padded Object apart;
        @Padded("pair") Object second;
    }

    static String padding() throws Exception {
        Field theUnsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        Method offsetOf = theUnsafe.getType().getMethod("objectFieldOffset", Field.class);
        Field[] fields = new Renamer("Counters LLinkageRules$Padded; Ljdk/internal/vm/annotation/Contended;")
                .loadClass("LinkageRules$Counters").getDeclaredFields();
        Map<String, Long> offsets = new TreeMap<>();
        for (Field field : fields) offsets.put(field.getName(), (Long) offsetOf.invoke(theUnsafe.get(null), field));
        List<String> neighbours = new ArrayList<>();
        offsets.forEach((a, x) -> offsets.forEach((b, y) -> {
            if (a.compareTo(b) < 0 && Math.abs(x - y) < 128) neighbours.add(a + "+" + b);
        }));
        return "only " + neighbours;
    }

    public static class Malformed {
        List<String> list;

        public void take(Base base) {}
    }

    static void define(String what, String name, String... rules) {
        show(what, () -> {
            try {
                return new Renamer(rules).define(name, "LinkageRules$Malformed");
            } catch (LinkageError e) {
                return e.toString().replaceAll("x{10,}", "x...");
            }
        });
    }

    @SuppressWarnings("removal")
    static Object packageAccess() throws Exception {
        List<String> checked = new ArrayList<>();
        var asker = new Renamer().loadClass("LinkageRules$Asker").getConstructor().newInstance();
        System.setSecurityManager(new SecurityManager() {
            public void checkPermission(Permission permission) {}

            public void checkPackageAccess(String name) {
                if (name.equals("java.util.zip") || name.equals("java.time")) checked.add(name);
            }
        });
        for (int i = 0; i < 2; i++) ((Callable<?>) asker).call();
        return checked;
    }

    public static class Asker extends java.util.zip.CRC32 implements Callable<Object> {
        static final Object usedEarlier = java.time.Month.class;

        public Object call() throws Exception {
            return List.of(Class.forName("java.util.zip.Adler32"), Class.forName("java.time.Month"),
                    Class.forName("java.util.zip.CRC32"));
        }
    }

    public static void main(String[] args) {
        run("AbstractSelected", "Middle other size");
        run("AbstractSuperCall", "Middle other size");
        for (String caller : List.of("ByVirtual", "ByInterface")) {
            run(caller, "Worker work gone");
            run(caller, "Worker work rest", "Worker rest work");
        }
        run("WithDefaults", "DescribedWorker work gone");
        run("Nosy");
        run("Nosy", "Secretive LinkageRules LinkageRules$Absent");
        run("Nosy", "Secretive LinkageRules java/lang/String", "Nosy LinkageRules LinkageRules$Base");
        run("ByFieldHandle");
        run("ByConflict", "Near near far", "ByConflict near far");
        show("special handle", () -> MethodHandles.privateLookupIn(Leaf.class, MethodHandles.lookup())
                .findSpecial(Middle.class, "other", MethodType.methodType(int.class), Leaf.class));
        show("void array", () -> Array.newInstance(void.class, -1));
        show("void matrix", () -> Array.newInstance(void.class, 1, -2));
        show("padding", LinkageRules::padding);
        define("long name", "x".repeat(70_000));
        define("empty name", null, "Malformed (LLinkageRules$Base;)V (L;)V");
        define("bracket", null, "Malformed (LLinkageRules$Base;)V (La[b;)V");
        define("no semicolon", null, "Malformed (LLinkageRules$Base;)V (La)V");
        define("wrong name", "Other");
        define("repeated", null, "Malformed NestHost SourceFile");
        show("package access", LinkageRules::packageAccess);
    }
}
