import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** Each nested class with a main method allocates objects that escape, on the line that names it. */
public class Escaping {
    record Point(int x, int y) {
        Point plus(int step) {
            return new Point(x + step, y - step); // InCallee
        }
    }

    static Object last;

    static class InMain {
        public static void main(String[] args) {
            long total = 0;
            for (int i = 0; i < 30_000_000; i++) {
                Point point = new Point(i, i + 1); // InMain
                last = point;
                total += point.x() ^ point.y();
            }
            System.out.println(total);
        }
    }

    static class InCallee {
        static void move(Point[] points) {
            for (int i = 0; i < points.length; i++) points[i] = points[i].plus(i);
        }

        public static void main(String[] args) {
            Point[] points = new Point[1024];
            java.util.Arrays.fill(points, new Point(0, 0));
            for (int round = 0; round < 20_000; round++) move(points);
            System.out.println(points[7].x());
        }
    }

    static class InLambda {
        public static void main(String[] args) {
            long[][] recent = new long[64][];
            IntStream.range(0, 10_000_000).forEach(i -> {
                long[] pair = {i, -i}; // InLambda
                recent[i & 63] = pair;
            });
            System.out.println(recent[7][0]);
        }
    }

    static class InLibrary {
        public static void main(String[] args) {
            List<Long> recent = new ArrayList<>();
            for (int i = 0; i < 1024; i++) recent.add(0L);
            for (int i = 0; i < 20_000_000; i++) {
                recent.set(i & 1023, 1000L + i); // InLibrary
            }
            System.out.println(recent.get(7));
        }
    }

    static class OfLambdas {
        public static void main(String[] args) {
            ArrayDeque<IntSupplier> pending = new ArrayDeque<>();
            long total = 0;
            for (int i = 0; i < 40_000_000; i++) {
                int captured = i;
                pending.add(() -> captured * 3); // OfLambdas
                if (pending.size() > 100) total += pending.poll().getAsInt();
            }
            System.out.println(total);
        }
    }
}
