import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * Uses a copy of a class in each of many loaders, drops them, and counts those that outlive a collection. With a second
 * argument, a lasting method calls each copy, which dies before the next comes.
 */
public class HotLoaders {
    public static class Sum implements IntUnaryOperator {
        @Override
        public int applyAsInt(int trips) {
            int sum = 0;
            for (int i = 0; i < trips; i++) sum += i;
            return sum;
        }
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static int callMany(IntUnaryOperator operator) {
        int total = 0;
        for (int i = 0; i < 20; i++) total += operator.applyAsInt(i & 3);
        return total;
    }

    static WeakReference<ClassLoader> heatCopy(byte[] bytes, boolean isByCaller) throws ReflectiveOperationException {
        Definer loader = new Definer();
        IntUnaryOperator copy = (IntUnaryOperator) loader.define(bytes).getConstructor().newInstance();
        if (isByCaller) {
            for (int i = 0; i < 20_000; i++) callMany(copy);
        } else {
            copy.applyAsInt(200_000);
        }
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = HotLoaders.class.getResourceAsStream("HotLoaders$Sum.class").readAllBytes();
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            loaders.add(heatCopy(bytes, args.length > 1));
            if (args.length > 1) System.gc();
        }
        System.gc();
        System.out.println(loaders.stream().filter(loader -> loader.get() != null).count() + " are alive");
    }
}
