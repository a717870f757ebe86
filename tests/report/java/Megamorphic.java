import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/** Each nested class with a main method is slowed by a call that meets too many classes, on the line that names it. */
public class Megamorphic {
    interface Shape {
        int area();
    }

    record Square(int side) implements Shape {
        public int area() { return side * side; }
    }

    record Circle(int radius) implements Shape {
        public int area() { return 3 * radius * radius; }
    }

    record Triangle(int base) implements Shape {
        public int area() { return base * base / 2; }
    }

    record Strip(int length) implements Shape {
        public int area() { return length; }
    }

    record Cube(int side) implements Shape {
        public int area() { return 6 * side * side; }
    }

    record Ring(int radius) implements Shape {
        public int area() { return 6 * radius - 3; }
    }

    record Dot(int weight) implements Shape {
        public int area() { return weight & 1; }
    }

    static Shape[] shapes() {
        Shape[] shapes = new Shape[1024];
        for (int i = 0; i < shapes.length; i++) {
            shapes[i] = switch (i * 31 % 7) {
                case 0 -> new Square(i);
                case 1 -> new Circle(i);
                case 2 -> new Triangle(i);
                case 3 -> new Strip(i);
                case 4 -> new Cube(i);
                case 5 -> new Ring(i);
                default -> new Dot(i);
            };
        }
        return shapes;
    }

    static class InMain {
        public static void main(String[] args) {
            Shape[] shapes = shapes();
            long total = 0;
            for (int i = 0; i < 30_000_000; i++) {
                Shape shape = shapes[i & 1023];
                total += shape.area(); // InMain
            }
            System.out.println(total);
        }
    }

    static class InCallee {
        static int doubled(Shape shape) {
            return 2 * shape.area(); // InCallee
        }

        static long total(Shape[] shapes) {
            long total = 0;
            for (Shape shape : shapes) total += doubled(shape);
            return total;
        }

        public static void main(String[] args) {
            Shape[] shapes = shapes();
            long total = 0;
            for (int round = 0; round < 30_000; round++) total += total(shapes);
            System.out.println(total);
        }
    }

    static class InLambda {
        public static void main(String[] args) {
            List<Shape> shapes = new ArrayList<>(List.of(shapes()));
            long total = 0;
            for (int round = 0; round < 20_000; round++) {
                total += shapes.stream()
                        .mapToInt(shape -> shape.area() + 1) // InLambda
                        .sum();
            }
            System.out.println(total);
        }
    }

    static class OfLambdas {
        public static void main(String[] args) {
            IntUnaryOperator[] steps = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x >> 1, x -> x - 7, x -> -x, x -> ~x, x -> x | 8};
            int value = 1;
            for (int i = 0; i < 4_000_000; i++) {
                value = steps[i & 7].applyAsInt(value); // OfLambdas
            }
            System.out.println(value);
        }
    }

    static class Briefly {
        public static void main(String[] args) {
            Shape[] shapes = shapes();
            long total = 0;
            for (int i = 0; i < 1_000_000; i++) {
                total += shapes[i & 1023].area(); // Briefly
            }
            System.out.println(total);
        }
    }

    static class InLibrary {
        public static void main(String[] args) {
            Shape[] shapes = shapes();
            Map<Shape, Integer> index = new HashMap<>();
            for (Shape shape : shapes) index.put(shape, 1);
            long total = 0;
            for (int i = 0; i < 120_000_000; i++) {
                total += index.get(shapes[i & 1023]); // InLibrary
            }
            System.out.println(total);
        }
    }

    static class OnAThread {
        enum Step {
            ADD { double apply(double x) { return x + 1; } },
            GROW { double apply(double x) { return x * 1.0001; } },
            HALVE { double apply(double x) { return x / 2; } },
            FLIP { double apply(double x) { return 3 - x; } },
            FOLD { double apply(double x) { return Math.abs(x); } };

            abstract double apply(double x);
        }

        public static void main(String[] args) {
            Step[] steps = Step.values();
            new Thread(() -> {
                double value = 1;
                for (int i = 0; i < 50_000_000; i++) {
                    value = steps[i % 5].apply(value); // OnAThread
                }
                System.out.println(value);
            }).start();
        }
    }
}
