import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Makes a method hot in each of many loaders, drops them, and counts those that outlive a collection. */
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

    static WeakReference<ClassLoader> heatCopy(byte[] bytes) throws ReflectiveOperationException {
        Definer loader = new Definer();
        ((IntUnaryOperator) loader.define(bytes).getConstructor().newInstance()).applyAsInt(200_000);
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = HotLoaders.class.getResourceAsStream("HotLoaders$Sum.class").readAllBytes();
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        for (int i = 0; i < Integer.parseInt(args[0]); i++) loaders.add(heatCopy(bytes));
        System.gc();
        System.out.println(loaders.stream().filter(loader -> loader.get() != null).count() + " are alive");
    }
}
