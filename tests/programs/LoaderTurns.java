import java.util.concurrent.CountDownLatch;

/** A loader that is not parallel capable gives up its lock by waiting on itself, and is still asked only once. */
public class LoaderTurns {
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

    static String load(ClassLoader loader) {
        try {
            return Class.forName(Wanted.class.getName(), false, loader).getName();
        } catch (ClassNotFoundException e) {
            return e.toString();
        }
    }

    public static void main(String[] args) throws Exception {
        Patient loader = new Patient();
        Thread first = new Thread(() -> load(loader));
        first.start();
        loader.asked.await();
        Thread.currentThread().interrupt();
        System.out.println(load(loader) + ", still interrupted " + Thread.interrupted());
        first.join();
        System.out.println("requests " + loader.requests);
    }
}
