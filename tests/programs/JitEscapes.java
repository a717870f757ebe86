import java.util.function.IntFunction;

/** Objects that compiled code never allocates, or allocates late, keep their fields, identities and locks. */
public class JitEscapes {
    static final int RARE = -1;

    static final class Point {
        int x;
        byte small;
        double y;
        Object link;

        Point(int x) { this.x = x; }

        Point plus(int n) { return new Point(x + n); }

        @Override
        public String toString() { return x + "/" + small + "/" + y; }
    }

    static Point kept;

    static Object nested(int n) {
        Point inner = new Point(n), outer = new Point(1);
        outer.link = inner;
        inner.small = (byte) (n - 200);
        outer.y = n / 2.0;
        if (n == RARE) return outer + " " + inner + " " + (outer.link == inner);
        return ((Point) outer.link).x == n ? null : "lost";
    }

    static Object cycle(int n) {
        Point a = new Point(n), b = new Point(2);
        a.link = b;
        b.link = a;
        return n == RARE ? ((Point) a.link).link == a : null;
    }

    static Object array(int n) {
        long[] numbers = {n, 0, Long.MIN_VALUE};
        Object[] holder = {null, numbers};
        numbers[1] = numbers[0] * 3;
        return n == RARE ? java.util.Arrays.deepToString(holder) : null;
    }

    static Object locked(int n) {
        Point a = new Point(n), b = new Point(2);
        synchronized (a) {
            synchronized (JitEscapes.class) {
                synchronized (b) {
                    a.x += b.x;
                }
                synchronized (a) {
                    if (n == RARE) return a + " " + Thread.holdsLock(a) + " " + Thread.holdsLock(b);
                }
            }
        }
        return null;
    }

    static Object throwsWhileLocked(int n) {
        Point a = new Point(n);
        try {
            synchronized (a) {
                a.x = 10 / (n - RARE);
            }
        } catch (ArithmeticException e) {
            return a + " " + Thread.holdsLock(a);
        }
        return null;
    }

    static Object sometimes(int n) {
        Point point = new Point(n);
        point.y = 0.5;
        if (n % 8 == 0 || n == RARE) {
            kept = point;
            point.x++;
            if (kept != point || kept.x != n + 1) return "copied";
        }
        return n == RARE ? kept : null;
    }

    static Object merged(int n) {
        Point point = n % 2 == 0 ? new Point(4) : new Point(n);
        point.x *= 3;
        return n == RARE ? point : null;
    }

    static Object mergedAndStillKnown(int n) {
        Point first = new Point(4), either = n % 2 == 0 ? new Point(n) : first;
        either.x += 100;
        if (first.x != (n % 2 == 0 ? 4 : 104)) return "copied";
        return n == RARE ? first == either : null;
    }

    static Object carried(int n) {
        Point sum = new Point(0), previous = new Point(0);
        for (int i = 0; i < 6; i++) {
            Point next = sum.plus(previous.x + i);
            previous = sum;
            sum = next;
            if (n == RARE && i == 4) return previous + " " + sum;
        }
        return sum.x == 26 ? null : "wrong " + sum.x;
    }

    static Object overwritten(int n) {
        Point a = new Point(1), b = n % 2 == 0 ? kept : a;
        int before = a.x + a.small;
        b.x = 7;
        b.small = 2;
        int after = a.x + a.small;
        return n == RARE || after != (n % 2 == 0 ? 1 : 9) ? before + " " + after : null;
    }

    static void check(String name, IntFunction<Object> method) {
        Object result = null;
        for (int attempt = 0; attempt < 2; attempt++) {
            for (int n = 0; n < 30_000; n++) {
                Object complaint = method.apply(n);
                if (complaint != null) throw new AssertionError(name + " " + n + ": " + complaint);
            }
            result = (result == null ? "" : result + ", ") + method.apply(RARE);
        }
        System.out.println(name + ": " + result);
    }

    public static void main(String[] args) {
        check("nested", JitEscapes::nested);
        check("cycle", JitEscapes::cycle);
        check("array", JitEscapes::array);
        check("locked", JitEscapes::locked);
        check("throwsWhileLocked", JitEscapes::throwsWhileLocked);
        check("sometimes", JitEscapes::sometimes);
        check("merged", JitEscapes::merged);
        check("mergedAndStillKnown", JitEscapes::mergedAndStillKnown);
        check("carried", JitEscapes::carried);
        check("overwritten", JitEscapes::overwritten);
    }
}
