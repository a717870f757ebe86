/** A counted loop leaves its polling to an inner loop that is folded away, and still polls once it runs in lanes. */
public class JitFoldedInnerLoop {
    static final class Again {
        boolean isWanted;
    }

    static volatile boolean hasStarted;

    static double shrink(double x, Again again) {
        do x = Math.sqrt(x + 1);
        while (again.isWanted && x > 2);
        return x;
    }

    static double spin(long limit) {
        double sum = 0;
        for (long i = 0; i < limit; i++) sum += shrink(i, new Again());
        return sum;
    }

    public static void main(String[] args) throws InterruptedException {
        Again again = new Again();
        again.isWanted = true;
        for (int i = 0; i < 300; i++) shrink(1e9, again);
        Thread spinner = new Thread(() -> {
            for (int i = 0; i < 40_000; i++) spin(100);
            hasStarted = true;
            System.out.println(spin(Long.MAX_VALUE));
        });
        spinner.setDaemon(true);
        spinner.start();
        while (!hasStarted) Thread.sleep(1);
        for (int i = 0; i < 3; i++) {
            Thread.sleep(10);
            System.gc();
        }
        System.out.println("collected during an endless count");
    }
}
