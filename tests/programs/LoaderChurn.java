// flags: -XX:MetaspaceSize=8m
/** Drops many loaders that define nothing. Their records alone must prompt the collections that free them. */
public class LoaderChurn {
    public static void main(String[] args) throws Exception {
        int found = 0;
        for (int i = 0; i < 40_000; i++) {
            ClassLoader loader = new ClassLoader(null) {};
            if (Class.forName("java.util.BitSet", false, loader) == loader.loadClass("java.util.BitSet")) found++;
        }
        System.out.println(found);
    }
}
