// flags: -XX:CompileCommand=quiet -XX:CompileCommand=exclude,JitInvalidatedFrames::pause
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;

/**
 * A new class breaks what active compiled frames assumed, while they wait for a result or an exception, while
 * they hold locks, and in another thread's loop. No branch of theirs sees it coming.
 */
public class JitInvalidatedFrames {
    static class Base {
        int id() { return 1; }
    }
    static class Derived extends Base {
        @Override int id() { return 20; }
    }

    static class Shape {
        int sides() { return 3; }
    }
    static class Square extends Shape {
        @Override int sides() { return 4; }
    }

    static class Coin {
        int cents() { return 5; }
    }
    static class Dime extends Coin {
        @Override int cents() { return 10; }
    }

    static class Step {
        int size() { return 1; }
    }
    static class Stop extends Step {
        @Override int size() { return 0; }
    }

    static Base base = new Base();
    static Shape shape = new Shape();
    static Coin coin = new Coin();
    static volatile Step step = new Step();
    static Callable<Object> meanwhile = () -> "warm";

    static Object pause() throws Exception {
        return meanwhile.call();
    }

    static <T> T make(Class<T> type, String name) throws Exception {
        return type.cast(Class.forName("JitInvalidatedFrames$" + name).getDeclaredConstructor().newInstance());
    }

    /** Every level is an active frame, with values of each type live across its call. */
    static double nested(int depth, long big, float small) throws Exception {
        int[] local = {depth, base.id()};
        double below = depth == 0 ? pause().toString().length() : nested(depth - 1, big * 3, small / 2);
        return below + big + small + local[0] + local[1] * 100 + base.id() * 10_000;
    }

    static synchronized String locked(Object lock) throws Exception {
        int before = shape.sides();
        synchronized (lock) {
            Object result = pause();
            return result + " " + before + shape.sides() + Thread.holdsLock(lock);
        }
    }

    static int caught() {
        int before = coin.cents();
        try {
            pause();
        } catch (Exception e) {
            before += 1000;
        }
        return before * 100 + coin.cents();
    }

    static long spin(CountDownLatch running) {
        long trips = 0;
        for (int size; (size = step.size()) != 0; trips += size)
            if ((trips & 0xfffff) == 0xfffff) running.countDown();
        return trips;
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        for (int i = 0; i < 20_000; i++) {
            nested(i & 3, i, i);
            locked(lock);
            caught();
        }
        meanwhile = () -> {
            base = make(Base.class, "Derived");
            System.gc();
            return "loaded";
        };
        System.out.println("nested: " + nested(12, 1L << 20, 4096));
        meanwhile = () -> {
            shape = make(Shape.class, "Square");
            return "loaded";
        };
        System.out.println("locked: " + locked(lock) + " " + Thread.holdsLock(lock));
        meanwhile = () -> {
            coin = make(Coin.class, "Dime");
            throw new IllegalStateException();
        };
        System.out.println("caught: " + caught());

        CountDownLatch running = new CountDownLatch(1);
        Thread spinner = new Thread(() -> System.out.println("spun: " + (spin(running) > 0)));
        spinner.start();
        running.await();
        step = make(Step.class, "Stop");
        spinner.join();
    }
}
