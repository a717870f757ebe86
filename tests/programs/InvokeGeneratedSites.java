import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

/** The lambdas, concatenations and record methods that the VM links itself behave as the library's do. */
public class InvokeGeneratedSites {
    static final List<String> log = new ArrayList<>();

    record Noisy(String name) {
        @Override public String toString() { log.add("s" + name); return name.isEmpty() ? null : name; }
        @Override public int hashCode() { log.add("h" + name); return name.length(); }
        @Override public boolean equals(Object o) { log.add("e" + name); return name.equals(((Noisy) o).name); }
    }

    record Nothing() {}
    record Foreign(String länge, char λ) {}
    record Three(Noisy a, Noisy b, Noisy c) {}
    record All(boolean z, byte b, short s, char c, int i, long j, float f, double d, String t, Object o) {}

    interface Marker {}
    interface OfObject { Object get(); }
    interface OfString { String get(); }
    interface Bridged extends OfObject, OfString {}
    interface Unlucky extends Serializable { int get(); }
    interface Wide { double of(byte b, short s, char c, int i, long j, float f); }
    interface ToChar { char get(); }

    interface Eager {
        int ORDER = note("Eager");
        void run();
        default void more() {}
    }

    interface Lazy {
        int ORDER = note("Lazy");
        void run();
    }

    interface Private {
        private int secret() { return 7; }
        default IntSupplier reveal() { return this::secret; }
    }

    static class Late {
        static { note("Late"); }
        static void run() { note("run"); }
    }

    static class Child extends ArrayList<String> {
        Child() { super(List.of("a", "b", "c")); }
        BiConsumer<Integer, Integer> remover() { return this::removeRange; }
        IntSupplier parentSize() { return super::size; }
    }

    static int note(String what) { log.add(what); return 0; }
    static double sum(long a, float b, double c, long d, float e, double f) { return a + b + c + d + e + f; }
    @SuppressWarnings("unchecked") static <T> T anything() { return (T) Short.valueOf((short) 9); }
    @SuppressWarnings("unchecked") static <T> T letter() { return (T) Character.valueOf('q'); }

    static void show(Object... values) {
        System.out.println(Arrays.deepToString(values) + " " + log);
        log.clear();
    }

    static String failure(Runnable action) {
        try {
            action.run();
            return "no failure";
        } catch (RuntimeException e) {
            return e.getClass().getName() + " in " + e.getStackTrace()[0].getMethodName();
        }
    }

    static String escaped(String text) {
        StringBuilder out = new StringBuilder();
        text.chars().forEach(c -> out.append(c < 32 || c > 126 ? "<" + c + ">" : (char) c));
        // Equality depends on the coder, which must be the narrowest.
        return text.equals(new String(text.toCharArray())) ? out.toString() : "wrong coder";
    }

    static void concatenation(boolean z, byte b, short s, char c, int i, long j, float f, double d, String t) {
        Object none = null;
        for (String text : new String[] {"" + z, "" + b, "" + s, "" + c, "" + i, "" + j, "" + f, "" + d, "" + t,
                "" + none, t + t, "<" + t, t + ">", "<" + i, c + t, "é" + i, i + "é", "λ" + i + t, i + t + "λ",
                "\0" + c + "\1" + j + "\2", "\ud83d\ude00" + z + "\ud83d", t + f + d + none + z + b + s + c + i + j})
            System.out.print(escaped(text) + " ");
        System.out.println(("" + t) == t);
    }

    static void records() {
        Noisy a = new Noisy("a"), b = new Noisy("bb"), empty = new Noisy("");
        Three three = new Three(a, b, empty);
        show(three.toString(), new Three(null, null, null).toString(), new Nothing().toString());
        show(three.hashCode(), new Nothing().hashCode(), new Nothing().equals(new Nothing()));
        show(three.equals(three), three.equals(null), three.equals("x"));
        show(three.equals(new Three(new Noisy("a"), new Noisy("bb"), new Noisy(""))));
        show(three.equals(new Three(b, a, empty)));
        show(escaped(new Foreign("ü", 'λ').toString()));
        All all = new All(true, (byte) -1, (short) -2, 'c', -3, 1L << 40, Float.NaN, -0.0, "t", 5);
        show(all, all.hashCode());
        show(all.equals(new All(true, (byte) -1, (short) -2, 'c', -3, 1L << 40, Float.NaN, -0.0, "t", 5)),
                all.equals(new All(true, (byte) -1, (short) -2, 'c', -3, 1L << 40, Float.NaN, 0.0, "t", 5)),
                all.equals(new All(true, (byte) -1, (short) -2, 'c', -3, 1L << 41, Float.NaN, -0.0, "t", 5)),
                all.equals(new All(false, (byte) -1, (short) -2, 'c', -3, 1L << 40, Float.NaN, -0.0, "t", 5)));
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void conversions() {
        Wide wide = InvokeGeneratedSites::sum;
        Function<Integer, Object> unboxAndWiden = Long::toBinaryString;
        ToLongFunction<Character> code = Character::charValue;
        IntFunction<String> box = Objects::toString;
        ToDoubleFunction<String> parse = Integer::valueOf;
        Function<String, Number> length = String::length;
        IntSupplier number = InvokeGeneratedSites::<Short>anything;
        ToChar character = InvokeGeneratedSites::<Character>letter;
        Consumer<String> dropped = Long::parseLong;
        Supplier<List<String>> constructor = ArrayList::new;
        Function<List<String>, String> inherited = List::toString;
        dropped.accept("1");
        show(wide.of((byte) 1, (short) 2, '\3', 4, 5, 6.5f), unboxAndWiden.apply(5), code.applyAsLong('a'),
                box.apply(3), parse.applyAsDouble("12"), length.apply("four"), number.getAsInt(), character.get(),
                inherited.apply(constructor.get()));
        show(failure(() -> ((Function) length).apply(1)), failure(() -> length.apply(null)),
                failure(() -> unboxAndWiden.apply(null)));
    }

    static Runnable constant() { return () -> {}; }

    static void shapes(long big, String text) {
        Supplier<String> capturing = () -> text + big;
        Class<?> type = capturing.getClass();
        show(capturing.get(), constant() == constant(), type.isHidden(), type.isSynthetic(), type.getNestHost(),
                Modifier.toString(type.getModifiers()), type.getName().matches("InvokeGeneratedSites\\$\\$Lambda.*/0x.*"),
                type.getProtectionDomain() == InvokeGeneratedSites.class.getProtectionDomain());
        for (Field field : type.getDeclaredFields()) show(field.getName(), field.getType(), field.getModifiers());
        for (Method method : type.getDeclaredMethods()) show(method.getName(), method.getModifiers());
        Bridged bridged = (Bridged & Marker) () -> "bridged";
        show(bridged.getClass().getInterfaces(), ((OfObject) bridged).get(), ((OfString) bridged).get());
        Child child = new Child();
        child.remover().accept(0, 1);
        show(child.parentSize().getAsInt(), new Private() {}.reveal().getAsInt());
    }

    static void initialization() {
        Lazy lazy = Late::run;
        show();
        Eager eager = () -> {};
        show();
        lazy.run();
        show();
    }

    static void serialization(int number, String text) throws Exception {
        List<Object> lambdas = List.of((Supplier<String> & Serializable) () -> text + number,
                (Supplier<Object> & Serializable) StringBuilder::new, (Supplier<Object> & Serializable) text::length,
                (Supplier<Object> & Serializable) List.of(1)::size, (Unlucky) () -> number);
        for (Object lambda : lambdas) {
            Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
            replace.setAccessible(true);
            show((SerializedLambda) replace.invoke(lambda), lambda.getClass().getInterfaces());
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject(lambda);
            Object copy = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
            show(copy instanceof Supplier<?> supplier ? supplier.get() : ((Unlucky) copy).get());
        }
    }

    static void interning(int number) {
        String joined = "a part of a recipe" + number, own = String.join(" ", "a", "part", "of", "a", "recipe");
        show(joined, own.intern() == own);
    }

    public static void main(String[] args) throws Exception {
        concatenation(true, (byte) -128, (short) 300, 'c', Integer.MIN_VALUE, Long.MIN_VALUE, 1.5f, -2e300, "text");
        concatenation(false, (byte) 0, (short) 0, 'λ', 0, 0, Float.NaN, 0, "");
        concatenation(false, (byte) 1, (short) 1, 'é', 1, 1, 1, 1, "ωμ");
        concatenation(false, (byte) 1, (short) 1, '\0', 1, 1, 1, 1, null);
        records();
        conversions();
        shapes(1L << 40, "big");
        initialization();
        serialization(4, "four");
        interning(5);
    }
}
