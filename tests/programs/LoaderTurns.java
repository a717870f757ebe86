import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** Two threads that meet inside one loader. */
public class LoaderTurns {
    /** Is not parallel capable, gives up its lock by waiting on itself, and is still asked only once. */
    static class Patient extends ClassLoader {
        final CountDownLatch asked = new CountDownLatch(1);
        int requests;

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (name.equals(Wanted.class.getName())) {
                requests++;
                asked.countDown();
                try {
                    wait();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
            return super.loadClass(name);
        }
    }

    static class Wanted {}

    static class Egg extends Hen {}

    static class Hen extends Ego {}

    static class Ego {}

    /** Makes Hen extend Egg, and has one thread ask for Hen as a superclass only once another holds its lock. */
    static class Circular extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final CountDownLatch eggLocked = new CountDownLatch(1), henLocked = new CountDownLatch(1);

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.startsWith("LoaderTurns")) return super.loadClass(name);
            try (InputStream in = getParent().getResourceAsStream(name + ".class")) {
                if (name.endsWith("Hen") && eggLocked.getCount() > 0) {
                    eggLocked.countDown();
                    henLocked.await();
                }
                synchronized (getClassLoadingLock(name)) {
                    if (name.endsWith("Hen")) henLocked.countDown();
                    String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("Ego", "Egg");
                    return defineClass(name, text.getBytes(StandardCharsets.ISO_8859_1), 0, text.length());
                }
            } catch (IOException | InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static String load(ClassLoader loader, Class<?> like) {
        try {
            return Class.forName(like.getName(), false, loader).getName();
        } catch (ClassNotFoundException | LinkageError e) {
            return e.getClass().getName();
        }
    }

    static void meetInCycle() throws InterruptedException {
        Circular loader = new Circular();
        String[] outcome = new String[1];
        Thread first = new Thread(() -> outcome[0] = load(loader, Egg.class));
        first.start();
        loader.eggLocked.await();
        System.out.println(load(loader, Hen.class));
        first.join();
        System.out.println(outcome[0]);
    }

    public static class User implements BooleanSupplier {
        public boolean getAsBoolean() {
            try {
                return Disputed.class != null;
            } catch (LinkageError e) {
                return false;
            }
        }
    }

    public static class CallSiteUser implements BooleanSupplier {
        public boolean getAsBoolean() {
            try {
                Disputed captured = null;
                BooleanSupplier linked = () -> captured == null;
                return linked.getAsBoolean();
            } catch (LinkageError e) {
                return false;
            }
        }
    }

    public static class Disputed {}

    /** Gives one of two threads the class and the other an error, at nearly the same moment. */
    static class Fickle extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final AtomicInteger arrivals = new AtomicInteger();
        final LinkageError refusal = new LinkageError();

        Class<?> define(Class<?> like) throws IOException {
            try (InputStream in = getParent().getResourceAsStream(like.getName() + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(like.getName(), bytes, 0, bytes.length);
            }
        }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.equals(Disputed.class.getName())) return super.loadClass(name);
            boolean isFirst = arrivals.getAndIncrement() == 0;
            while (arrivals.get() < 2) Thread.yield();
            if (isFirst) throw refusal;
            return Disputed.class;
        }
    }

    static void disagree(Class<?> kind) throws Exception {
        int disagreements = 0;
        for (int round = 0; round < 100; round++) {
            var user = (BooleanSupplier) new Fickle().define(kind).getConstructor().newInstance();
            boolean[] outcome = new boolean[1];
            Thread other = new Thread(() -> outcome[0] = user.getAsBoolean());
            other.start();
            boolean own = user.getAsBoolean();
            other.join();
            if (own != outcome[0] || own != user.getAsBoolean()) disagreements++;
        }
        System.out.println("disagreements " + disagreements);
    }

    public static void main(String[] args) throws Exception {
        Patient loader = new Patient();
        Thread first = new Thread(() -> load(loader, Wanted.class));
        first.start();
        loader.asked.await();
        Thread.currentThread().interrupt();
        System.out.println(load(loader, Wanted.class) + ", still interrupted " + Thread.interrupted());
        first.join();
        System.out.println("requests " + loader.requests);
        meetInCycle();
        disagree(User.class);
        disagree(CallSiteUser.class);
    }
}
