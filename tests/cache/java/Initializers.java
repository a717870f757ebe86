import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntSupplier;

/** Prints each request to its loader and each initializer, with the trip of a hot loop in which it happens. */
public class Initializers {
    static class Watcher extends URLClassLoader {
        Watcher() {
            super(new URL[] {Initializers.class.getProtectionDomain().getCodeSource().getLocation()}, null);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("Initializers")) System.out.println("load " + name);
            return super.loadClass(name, resolve);
        }
    }

    static class Log {
        static int trip;

        static int note(String name) {
            System.out.println("initialize " + name + " in trip " + trip);
            if (name.equals(System.getProperty("failing"))) throw new IllegalStateException();
            return trip + name.length();
        }
    }

    interface Greeter {
        int GREETING = Log.note("Greeter");

        default int greet() { return 1; }
    }

    static class Parent { static { Log.note("Parent"); } }

    static class Child extends Parent implements Greeter { static { Log.note("Child"); } }

    static class Constant { static final int VALUE = Log.note("Constant"); }

    static class Called {
        static { Log.note("Called"); }

        static int call() { return 2; }
    }

    // Only the verifier needs this one.
    static class Unused extends Parent { static { Log.note("Unused"); } }

    public static class Work implements Runnable {
        static Parent unused() { return new Unused(); }

        static int hot(int trip, int start) {
            int value = trip >= start ? Constant.VALUE : 0;
            if (trip >= start + 2) value += new Child().greet();
            if (trip >= start + 4) value += ((IntSupplier) Called::call).getAsInt();
            return value;
        }

        @Override
        public void run() {
            int start = Integer.getInteger("start", 0), sum = 0, failures = 0;
            for (Log.trip = 0; Log.trip < 3000; Log.trip++) {
                try {
                    sum += hot(Log.trip, start);
                } catch (LinkageError error) {
                    failures++;
                }
            }
            System.out.println("sum " + sum + ", failures " + failures);
        }
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        new Work().run();
        for (int copy = 0; copy < 2; copy++)
            ((Runnable) new Watcher().loadClass("Initializers$Work").getConstructor().newInstance()).run();
    }
}
