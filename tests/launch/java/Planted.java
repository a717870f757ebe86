import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;

/** Has one of each thing that the event log tells of. The test finds each line by the word in its comment. */
public class Planted {
    interface Shape { int sides(); }
    static class A implements Shape { public int sides() { return 1; } }
    static class B implements Shape { public int sides() { return 2; } }
    static class C implements Shape { public int sides() { return 3; } }
    static class D implements Shape { public int sides() { return 4; } }
    static class E implements Shape { public int sides() { return 5; } }
    static class F implements Shape { public int sides() { return 6; } }
    record Point(int x, int y) {}

    static Object kept;

    static int megamorphic(Shape[] shapes) {
        int sum = 0;
        for (Shape shape : shapes) // CALLING_LOOP
            sum += shape.sides(); // MEGAMORPHIC
        return sum;
    }

    static void add(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) // VECTOR_LOOP
            a[i] += b[i] * 3;
    }

    static int search(int[] a, int wanted) {
        for (int i = 0; i < a.length; i++) // SEARCH_LOOP
            if (a[i] == wanted) return i;
        return -1;
    }

    static void carry(int[] a) {
        for (int i = 1; i < a.length; i++) // CARRYING_LOOP
            a[i] = a[i - 1] * 31 + a[i]; // CARRIED
    }

    static void keep(Object object) {
        kept = object; // ESCAPE
    }

    static int allocate(int n) {
        Point local = new Point(n, n + 1); // REMOVED
        Point escaping = new Point(n, 2); // ESCAPING
        keep(escaping); // KEEP
        return local.x() + local.y();
    }

    static int guess(int n) {
        if (n < 0) // GUESS
            return -n;
        return n;
    }

    public static class Unloaded {}

    static void unload() throws Exception {
        URL[] path = {Planted.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass("Planted$Unloaded");
        }
    }

    public static void main(String[] args) throws Exception {
        Shape[] kinds = {new A(), new B(), new C(), new D(), new E(), new F()}, shapes = new Shape[60];
        for (int i = 0; i < shapes.length; i++) shapes[i] = kinds[i % kinds.length];
        int[] a = new int[500], b = new int[500];
        long sum = 0;
        for (int round = 0; round < 3000; round++) {
            sum += megamorphic(shapes) + search(b, 1) + guess(round);
            add(a, b);
            carry(a);
            for (int i = 0; i < 100; i++) sum += allocate(i);
        }
        sum += guess(-1);
        unload();
        kept = ByteBuffer.allocateDirect(1 << 20);
        System.gc();
        System.out.println(sum);
    }
}
