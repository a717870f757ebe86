import java.util.function.IntUnaryOperator;

/** Inlines, and relies on, classes that the test replaces between runs. */
public class Changing {
    static final IntUnaryOperator TAX = Prices.tax();
    static final Base[] SHAPES = {new Base(), new Derived()};

    static class Keeper {
        static Animal pet() { return new Pluto(); }
    }

    static int hot(int i) {
        Base shape = SHAPES[i & 1];
        return TAX.applyAsInt(Prices.unit()) * shape.size() + shape.first * 3 + shape.other + Prices.label().charAt(0)
                + Boolean.hashCode(true);
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 3000; i++) sum += hot(i);
        System.out.println("sum " + sum + " of " + Prices.label());
        try {
            System.out.println(Keeper.pet().getClass());
        } catch (LinkageError error) {
            System.out.println(error.getClass());
        }
    }
}
