import java.lang.invoke.*;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;

/** Errors whose messages depend on the JDK's version. Loaders cause them by changing a name in a class file. */
public class ChangedMessages {
    public static class Fields { public static String[] count; public int width; }
    public static class ReadsStatic implements Callable<Object> { public Object call() { return Fields.count; } }
    public static class ReadsField implements Callable<Object> { public Object call() { return new Fields().width; } }

    public static sealed class Closed permits Listed1 {}
    public static final class Listed1 extends Closed {}
    public sealed interface Choice permits Choice1 {}
    public static final class Choice1 implements Choice {}

    static class Changer extends ClassLoader {
        Changer() {
            super("changer", ChangedMessages.class.getClassLoader());
        }

        /** Replaces the last of the texts, which has the length of its replacement. */
        Class<?> define(String simpleName, String text, String replacement) throws Exception {
            byte[] bytes = getResourceAsStream("ChangedMessages$" + simpleName + ".class").readAllBytes();
            int at = new String(bytes, StandardCharsets.ISO_8859_1).lastIndexOf(text);
            System.arraycopy(replacement.getBytes(), 0, bytes, at, text.length());
            return defineClass(null, bytes, 0, bytes.length);
        }

        Object misname(String simpleName) throws Exception {
            byte[] bytes = getResourceAsStream("ChangedMessages$" + simpleName + ".class").readAllBytes();
            return defineClass("other.Name", bytes, 0, bytes.length);
        }
    }

    static Object call(Class<?> type) throws Exception {
        return ((Callable<?>) type.getConstructor().newInstance()).call();
    }

    static Object unlisted(String parent, String child) throws Exception {
        Changer loader = new Changer();
        loader.define(parent, "$" + child, "$Unknown");
        return loader.define(child, "", "");
    }

    static void show(String what, Callable<?> action) {
        Throwable error;
        try {
            error = new AssertionError(action.call());
        } catch (Throwable e) {
            error = e.getCause() == null ? e : e.getCause();
        }
        System.out.println(what + ": " + error.toString().lines().findFirst().get().replaceAll("@[0-9a-f]+", "@id"));
    }

    public static void main(String[] args) {
        show("static field", () -> call(new Changer().define("ReadsStatic", "count", "other")));
        show("field", () -> call(new Changer().define("ReadsField", "width", "other")));
        show("field handle", () -> MethodHandles.lookup().findGetter(Fields.class, "other", long[].class));
        show("unlisted subclass", () -> unlisted("Closed", "Listed1"));
        show("unlisted implementation", () -> unlisted("Choice", "Choice1"));
        show("subclass in another module", () -> new Changer().define("Listed1", "", ""));
        show("wrong name", () -> new Changer().misname("Fields"));
        show("reflective access mode", () -> VarHandle.class.getMethod("get", Object[].class)
                .invoke(MethodHandles.arrayElementVarHandle(int[].class), (Object) new Object[0]));
    }
}
